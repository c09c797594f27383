"""The flags, operations and keys that only this family's extractor and resolver share."""

from ...facts import ABSTRACT, DECLARATION, FIRST_LANGUAGE_FLAG, FIRST_LANGUAGE_OPERATION

INTERNAL = FIRST_LANGUAGE_FLAG  # No other translation unit can link to it.
UNLIKELY = FIRST_LANGUAGE_FLAG << 1  # In a conditional branch that a plain Linux build would leave out.
FORWARD = FIRST_LANGUAGE_FLAG << 2  # `class Shape;`
VIRTUAL = FIRST_LANGUAGE_FLAG << 3
CONST_METHOD = FIRST_LANGUAGE_FLAG << 4
EXPLICIT = FIRST_LANGUAGE_FLAG << 5
PLAIN_C = FIRST_LANGUAGE_FLAG << 6  # It links by its name alone, whatever its parameters.
MACRO = FIRST_LANGUAGE_FLAG << 7
CLASS_ONLY = FIRST_LANGUAGE_FLAG << 8  # A type parameter whose template's head names a member of it.
NOT_DEDUCED = FIRST_LANGUAGE_FLAG << 9  # A function template that can only be called as `f<...>()`.

BODY_ELSEWHERE = DECLARATION | ABSTRACT  # Even a pure virtual method may have one.

_FIRST = FIRST_LANGUAGE_OPERATION
# The next four look `label` up from `scope` outwards or, given an operand, inside that.
VALUE_NAME = _FIRST
TYPE_NAME = _FIRST + 1
TAG_NAME = _FIRST + 2  # after `struct`, `union` or `enum`
QUALIFIER = _FIRST + 3  # before `::`
GLOBAL = _FIRST + 4  # the global namespace
CALLEE = _FIRST + 5  # the function `label`, which may also be in the namespace of an operand's type
ACCESS = _FIRST + 6  # the member `label` of the operand
ARROW = _FIRST + 7  # what `->` reaches through the operand
POINTEE = _FIRST + 8  # `*operand`
INDEXED = _FIRST + 9  # `operand[i]`
ELEMENT = _FIRST + 10  # what a range `for` takes from the operand
POINTER = _FIRST + 11
PRIMITIVE = _FIRST + 12
CONST = _FIRST + 13  # the operand, which may not be changed
DECLARED = _FIRST + 14  # the operand, a type, as a variable's declaration constructs it
FIELD_AT = _FIRST + 15  # field number `label` of the operand
ARITHMETIC = _FIRST + 16  # the operator `label`, applied to the operands
OWNER = _FIRST + 17  # first among `bases`: the operand is the scope that this definition is written outside of
HANDED = _FIRST + 18  # the second operand, a name, as argument number `label` of the first
HANDS = _FIRST + 19  # among a macro's `bases`: it calls its parameter `label`, or passes it on as the operand says
REQUIRES = _FIRST + 20  # among a function's `bases`: it exists only if the operand holds; `label` spells that
CONNECTIVE = _FIRST + 21  # the conditions that are its operands, under `label`: `&&`, `||` or `!`
TRAIT = _FIRST + 22  # the condition `first<others...>::value`
OPENS = _FIRST + 23  # among a macro's `bases`: it opens the namespace `label`
OPENED_BY = _FIRST + 24  # among `bases`: the macros in `label`, innermost first, may have opened a namespace around it

# What a scope finds things by, where that is not their name.
CONSTRUCTOR = "()"
CONVERSION = "operator T"
SPECIALISED = "<>"  # after a template's name
OUT_OF_LINE = "::"  # before the name of a definition such as `void Shape::draw()`
STORED = "."  # before the name of a field, or of its type, that is given a function

SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".cu")

# Keys that find a file.
DECLARES = "c:"  # a header that declares this qualified name
DEFINES = "c="  # a file whose definition others can link to, by the last two parts of its qualified name
STORES = "c."  # a file that stores a function in this field; `struct.field` where C spells out the struct
SPECIALISES = "c<"  # a file that specialises a class template of this name
FILE_NAMED = "c/"
COMPILE_COMMANDS = "c!compile_commands"


def last_two(qualified: str) -> str:
    """`using namespace` lets a definition leave out the start of its name, but never its class."""
    return ".".join(qualified.split(".")[-2:])
