# The build step of etl_like_dispatch. It joins each instruction set's objects into variants.o, in which no two sets
# share code, and writes choice.cpp, which gives each public function a jump to the chosen set's.
#
# Inline functions and virtual tables become private to their set, so the linker cannot give a wide copy to narrow code.
# Other data is shared, and the narrowest set defines it. Only the chosen set's initialisers run.

string(REPLACE "|" ";" sets "${SETS}")
string(MAKE_C_IDENTIFIER "etl_like_${NAME}" prefix)
file(MAKE_DIRECTORY ${FOLDER})

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${FOLDER} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Sets `result` to the names of the defined symbols whose type and binding, and start of name, match.
function(list_symbols result kind start)
  file(STRINGS ${FOLDER}/symbols.txt lines REGEX " ${kind} +[A-Z]+ +[0-9]+ ${start}")
  list(TRANSFORM lines REPLACE "^.* " "")
  list(SORT lines)
  set(${result} "${lines}" PARENT_SCOPE)
endfunction()

set(tables "")
foreach(set IN LISTS sets)
  string(REPLACE "|" ";" objects "${OBJECTS_${set}}")
  file(WRITE ${FOLDER}/join.ld "SECTIONS { .data.rel.ro.${prefix}_${set} 0 : ALIGN(8) {
    ${prefix}_${set}_first = .; KEEP(*(.init_array)) ${prefix}_${set}_last = .; } }\n")
  run(${LD} -r --force-group-allocation -T join.ld ${objects} -o ${set}.o)
  run(${READELF} --syms --wide ${set}.o OUTPUT_FILE ${FOLDER}/symbols.txt)
  list_symbols(functions "FUNC +GLOBAL" "")
  list_symbols(inline "FUNC +WEAK" "")
  list_symbols(virtual "OBJECT +WEAK" "_ZT[VTC]")
  list_symbols(data "(OBJECT|TLS) +GLOBAL" "")

  if(set STREQUAL "sse2")
    set(public "${functions}")
    set(data "")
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

  string(APPEND tables ".quad ${prefix}_${set}_first, ${prefix}_${set}_last\n")
  foreach(function IN LISTS public)
    string(APPEND tables ".quad ${function}.${set}\n")
  endforeach()
endforeach()
list(TRANSFORM sets APPEND .o OUTPUT_VARIABLE objects)
run(${LD} -r ${objects} -o variants.o)

set(jumps "")
set(offset 16)
foreach(function IN LISTS public)
  string(APPEND jumps ".globl ${function}\n.type ${function}, @function\n${function}:\n"
                      "endbr64\nmov ${prefix}_chosen(%rip), %r11\njmp *${offset}(%r11)\n")
  math(EXPR offset "${offset} + 8")
endforeach()
list(LENGTH sets count)
math(EXPR widest "8 << ${count}")

file(CONFIGURE OUTPUT ${FOLDER}/choice.cpp @ONLY CONTENT [=[
// Written by etl_like_dispatch. Each set's table has the bounds of its initialisers, and then its functions.
namespace etl_like::detail::cpu {
int cap_register_bytes(int most);
}

asm(R"(.pushsection .text
@jumps@.section .data.rel.ro, "aw"
.balign 8
.globl @prefix@_tables, @prefix@_chosen
.hidden @prefix@_tables, @prefix@_chosen
@prefix@_tables:
@tables@.data
.balign 8
@prefix@_chosen: .quad @prefix@_tables
.popsection)");

using initialiser = void (*)();
extern "C" __attribute__((visibility("hidden"))) initialiser *const @prefix@_tables[], *const *@prefix@_chosen;

// Before any other file's initialisers can call a function.
__attribute__((constructor(101))) static void choose() {
  @prefix@_chosen = @prefix@_tables + etl_like::detail::cpu::cap_register_bytes(@widest@) / 32 * (@offset@ / 8);
}

__attribute__((constructor)) static void initialise() {
  for (const initialiser* next = @prefix@_chosen[0]; next != @prefix@_chosen[1]; ++next) (*next)();
}
]=])
file(TOUCH ${FOLDER}/choice.cpp)
