# Internals are not in the reference, and Doxygen cannot parse all of them.
/^namespace (etl_like::)?detail\b.*\{$/,/^\}  \/\/ namespace (etl_like::)?detail\b/s/.*//
# The inline namespace for the instruction set is no part of a name that users write.
s/::inline ETL_LIKE_ISA//
s/^inline namespace ETL_LIKE_ISA \{//
s/^\}  \/\/ namespace ETL_LIKE_ISA$//
# Functions and operators that macros define appear as declarations.
s/^ETL_LIKE_FUNCTION\((\w+), 1\)/auto \1(operand auto x);/
s/^ETL_LIKE_FUNCTION\((\w+), 2\)/auto \1(operand auto a, operand auto b);/
s/^ETL_LIKE_FUNCTION\((\w+), 3\)/auto \1(operand auto a, operand auto b, operand auto c);/
s/^ETL_LIKE_BINARY_OPERATOR\(([^,]+),.*/auto operator\1(operand auto a, operand auto b);/
s/^ETL_LIKE_ASSIGNING_OPERATOR\(([^,]+),.*/auto operator\1(operand auto a, operand auto b); D operator\1=(D\&\& a, operand auto b);/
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
