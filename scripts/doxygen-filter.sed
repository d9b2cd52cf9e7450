# The inline namespace for the instruction set is no part of a name that users write.
s/::inline ETL_LIKE_ISA//
# A group's title documents those of its members that have no comment of their own.
/\/\/\/ @name /h
/\/\/\/ @\{$/{
  G
  s/\/\/\/ @\{\n.*@name (.*)/\/** @{ *\/ \/** \1. *\//
  s/\n.*//
  x
  s/.*//
  x
}
