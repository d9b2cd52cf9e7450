# The build step of etl_like_dispatch. It joins each instruction set's objects into variants.o, in which no two sets
# share code, and writes choice.cpp, which gives each public function a jump to the chosen set's.
#
# Inline functions and virtual tables become private to their set, so the linker cannot give a wide copy to narrow code.
# Other data is shared, and the narrowest set defines it. It may point to a set's own code and statics, so the chosen
# set's first values are copied over it at start-up. Only the chosen set's initialisers run.

cmake_policy(SET CMP0057 NEW) # IN_LIST
set(ENV{LC_ALL} C) # In a UTF-8 locale readelf drops bytes of names.
string(REPLACE "|" ";" sets "${SETS}")
string(MAKE_C_IDENTIFIER "etl_like_${NAME}" prefix)
file(MAKE_DIRECTORY ${FOLDER})

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${FOLDER} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Sets `result` to the names of the defined symbols whose type, binding and visibility, and start of name, match.
function(list_symbols result kind start)
  file(STRINGS ${FOLDER}/symbols.txt lines ENCODING UTF-8 REGEX " ${kind}( +[A-Z]+)? +[0-9]+ ${start}")
  list(TRANSFORM lines REPLACE "^.* " "")
  list(SORT lines)
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()

# Sets `result` to a .quad of destination, source and size for each shared object with pointers that a narrower set defines.
function(list_copies result set)
  file(STRINGS ${FOLDER}/symbols.txt start ENCODING UTF-8 REGEX " ${prefix}_${set}_data$")
  string(REGEX MATCH " [0-9]+ ${prefix}" section "${start}")
  string(REPLACE ${prefix} "" section "${section}")
  file(STRINGS ${FOLDER}/symbols.txt lines ENCODING UTF-8 REGEX " OBJECT +(GLOBAL|WEAK) +[A-Z]+ *${section}")
  set(copies "")
  foreach(line IN LISTS lines)
    string(REGEX MATCH "([0-9a-f]+) +([0-9a-fx]+) OBJECT +([A-Z]+) .* (.+)$" fields "${line}")
    set(own "${prefix}_${set}_data + 0x${CMAKE_MATCH_1}")
    if(DEFINED home_${CMAKE_MATCH_4})
      string(APPEND copies ".quad ${home_${CMAKE_MATCH_4}}, ${own}, ${CMAKE_MATCH_2}\n")
    elseif(CMAKE_MATCH_3 STREQUAL "WEAK")
      # Another file's definition may win, and that one is right as it is.
      set(home_${CMAKE_MATCH_4} "${own}" PARENT_SCOPE)
    else()
      set(home_${CMAKE_MATCH_4} "\"${CMAKE_MATCH_4}\"" PARENT_SCOPE)
    endif()
  endforeach()
  set(${result} "${copies}" PARENT_SCOPE)
endfunction()

# The copies at start-up reach neither a thread_local's image nor a section that the user names, so a shared object there
# cannot point to what is a set's own. readelf would cut these sections' names short.
function(check_uncopied set own_symbols)
  run(${OBJDUMP} --syms ${set}.o OUTPUT_FILE ${FOLDER}/places.txt)
  file(STRINGS ${FOLDER}/places.txt shared ENCODING UTF-8 REGEX "^[0-9a-f]+ (g.|.w)....[ O] [^*]")
  list(FILTER shared EXCLUDE REGEX " \\.(data|rodata|t?bss)[.\t]")
  if(NOT shared)
    return()
  endif()
  # A static goes by its section's name.
  list_symbols(named_sections "SECTION +LOCAL" "")
  list(FILTER named_sections EXCLUDE REGEX "^\\.(text|data|rodata|bss)")
  list(APPEND own_symbols ${named_sections})
  execute_process(COMMAND ${OBJDUMP} --reloc ${FOLDER}/${set}.o OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
  set(refused "")
  foreach(line IN LISTS shared)
    string(REGEX MATCH " ([^ ]+)\t.* (.+)$" fields "${line}")
    set(name ${CMAKE_MATCH_2})
    string(FIND "${text}" "[${CMAKE_MATCH_1}]:" start)
    if(start EQUAL -1)
      continue()
    endif()
    string(SUBSTRING "${text}" ${start} -1 section)
    string(FIND "${section}" "\n\n" length)
    string(SUBSTRING "${section}" 0 ${length} section)
    string(REGEX MATCHALL " R_X86_64_64 +[^-+\n]+" targets "${section}")
    list(TRANSFORM targets REPLACE "^.* " "")
    foreach(target IN LISTS targets)
      if(target MATCHES "^\\.(text|data|bss)" OR target IN_LIST own_symbols)
        list(APPEND refused ${name})
        break()
      endif()
    endforeach()
  endforeach()
  if(refused)
    message(FATAL_ERROR "etl_like_dispatch: a thread_local of ${NAME}, or a global in a named section, starts with the "
                        "address of a function, a static or a virtual table, which each instruction set has its own of. "
                        "Make it static, or define it in another file. These do: ${refused}")
  endif()
endfunction()

set(tables "")
set(lists "")
foreach(set IN LISTS sets)
  string(REPLACE "|" ";" objects "${OBJECTS_${set}}")
  # Each object has a section of its own, and those with relocations hold pointers.
  run(${READELF} --sections --wide ${objects} OUTPUT_FILE ${FOLDER}/sections.txt)
  file(STRINGS ${FOLDER}/sections.txt pointing ENCODING UTF-8 REGEX " \\.rela\\.data")
  list(FILTER pointing EXCLUDE REGEX "\\._ZT")
  list(TRANSFORM pointing REPLACE "^.* \\.rela(\\.data[^ ]*) .*$" "*(\"\\1\")")
  list(JOIN pointing " " pointing)
  set(own ${prefix}_${set})
  file(WRITE ${FOLDER}/join.ld "SECTIONS {
    .data.rel.ro.${own} 0 : ALIGN(8) {
      ${own}_early = .; KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*)))
      ${own}_start = .; KEEP(*(.init_array))
      ${own}_finish = .; KEEP(*(SORT_BY_INIT_PRIORITY(.fini_array.*))) KEEP(*(.fini_array))
      ${own}_end = .; }
    .data.${own} 0 : { ${own}_data = .; BYTE(0) ${pointing} } }\n")
  run(${LD} -r --force-group-allocation -T join.ld ${objects} -o ${set}.o)
  run(${READELF} --syms --wide ${set}.o OUTPUT_FILE ${FOLDER}/symbols.txt)
  list_symbols(functions "FUNC +GLOBAL" "")
  list_symbols(inline "FUNC +WEAK" "")
  list_symbols(virtual "OBJECT +WEAK" "_ZT[VTC]")
  list_symbols(data "(OBJECT|TLS) +GLOBAL" "")
  list_copies(copies ${set})
  check_uncopied(${set} "${functions};${inline};${virtual}")

  if(set STREQUAL "sse2")
    set(public "${functions}")
    set(data "")
    list_symbols(hidden "FUNC +GLOBAL +HIDDEN" "")
    list(TRANSFORM hidden REPLACE ".+" ".hidden \"\\0\"")
  elseif(NOT functions STREQUAL public)
    list(REMOVE_ITEM functions ${public})
    message(FATAL_ERROR "etl_like_dispatch: a function of ${NAME} differs between instruction sets, as one that takes a "
                        "lazy expression or an optimiser does. Make it static, or pass tensors, views, formulas or "
                        "variables. For ${set} these are new: ${functions}")
  endif()

  list(TRANSFORM functions REPLACE ".+" "--redefine-sym \\0=\\0.${set}")
  list(TRANSFORM inline PREPEND "--localize-symbol ")
  list(TRANSFORM virtual PREPEND "--localize-symbol ")
  list(TRANSFORM data PREPEND "--weaken-symbol ")
  string(JOIN "\n" edits ${functions} ${inline} ${virtual} ${data})
  file(WRITE ${FOLDER}/edits.txt "${edits}\n")
  run(${OBJCOPY} @edits.txt ${set}.o)

  string(APPEND lists ".hidden ${own}_data\n${own}_copies:\n${copies}.quad 0\n")
  foreach(mark early start finish end)
    string(APPEND tables ".hidden ${own}_${mark}\n.quad ${own}_${mark}\n")
  endforeach()
  string(APPEND tables ".quad ${own}_copies\n")
  foreach(function IN LISTS public)
    string(APPEND tables ".hidden \"${function}.${set}\"\n.quad \"${function}.${set}\"\n")
  endforeach()
endforeach()
list(TRANSFORM sets APPEND .o OUTPUT_VARIABLE objects)
run(${LD} -r ${objects} -o variants.o)

string(JOIN "\n" jumps ${hidden} "")
set(offset 40)
foreach(function IN LISTS public)
  string(APPEND jumps ".globl \"${function}\"\n.type \"${function}\", @function\n\"${function}\":\n"
                      "endbr64\nmov ${prefix}_chosen(%rip), %r11\njmp *${offset}(%r11)\n")
  math(EXPR offset "${offset} + 8")
endforeach()
list(LENGTH sets count)
math(EXPR widest "8 << ${count}")

file(CONFIGURE OUTPUT ${FOLDER}/choice.cpp @ONLY CONTENT [=[
// Written by etl_like_dispatch. Each set's table has a `header`, and then its functions.
namespace etl_like::detail::cpu {
int cap_register_bytes(int most);
}

asm(R"(.pushsection .text
@jumps@.section .data.rel.ro, "aw"
.balign 8
.globl @prefix@_tables, @prefix@_chosen
.hidden @prefix@_tables, @prefix@_chosen
@prefix@_tables:
@tables@@lists@.data
.balign 8
@prefix@_chosen: .quad @prefix@_tables
.popsection)");

struct @prefix@_header {
  using calls = void (*const*)();
  struct copy {
    const void *to, *from;
    unsigned long size;
  };
  calls early, start, finish, end;
  const copy* copies;
};
extern "C" __attribute__((visibility("hidden"))) const char @prefix@_tables[];
extern "C" __attribute__((visibility("hidden"))) const @prefix@_header* @prefix@_chosen;

// Before any other file's initialisers can call a function. A sanitizer would take the copies for overruns.
__attribute__((constructor(101))) static void choose() {
  const void* const table = @prefix@_tables + etl_like::detail::cpu::cap_register_bytes(@widest@) / 32 * @offset@;
  @prefix@_chosen = static_cast<const @prefix@_header*>(table);
  for (const auto* next = @prefix@_chosen->copies; next->to != nullptr; ++next) {
    auto [to, from, size] = *next;
    asm volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
  }
  for (auto next = @prefix@_chosen->early; next != @prefix@_chosen->start; ++next) (*next)();
}

__attribute__((constructor)) static void initialise() {
  for (auto next = @prefix@_chosen->start; next != @prefix@_chosen->finish; ++next) (*next)();
}

__attribute__((destructor)) static void finish() {
  for (auto next = @prefix@_chosen->end; next != @prefix@_chosen->finish;) (*--next)();
}
]=])
file(TOUCH ${FOLDER}/choice.cpp)
