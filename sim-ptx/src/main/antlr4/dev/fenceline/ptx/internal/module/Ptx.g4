// The shape of a PTX module. Which opcodes and qualifiers exist is the decoder's business.
grammar Ptx;

// The reader asks for one item at a time; this rule says what may follow each.
module : item* EOF ;

item
  : '.version' NUMBER
  | '.target' WORD (',' WORD)*
  | '.address_size' addressSize=NUMBER
  | '.file' fileNumber=NUMBER STRING (',' NUMBER)*
  | SECTION
  | pragma
  | routine
  | declaration ';'
  ;

routine
  : qualifier* (entry='.entry' | '.func') results=parameters? WORD inputs=parameters?
    (qualifier | pragma)* (block | ';')
  ;

parameters : '(' (parameter (',' parameter)*)? ')' ;

parameter : qualifier+ declarator ;

declaration : qualifier+ declarator (',' declarator)* ;

qualifier
  : DIRECTIVE (NUMBER (',' NUMBER)*)?
  | '.attribute' '(' DIRECTIVE ')'
  ;

declarator : WORD ('<' range=NUMBER '>')? dimension* ('=' argument)? ;

dimension : '[' NUMBER? ']' ;

pragma : '.pragma' STRING (',' STRING)* ';' ;

block : '{' statement* '}' ;

statement
  : block
  | location
  | label=WORD ':' ('.branchtargets' targets+=WORD (',' targets+=WORD)* ';')?
  | ('.callprototype' | '.calltargets') ~';'* ';'
  | pragma
  | declaration ';'
  | operation
  | ';'
  ;

location : '.loc' position (',' WORD function=WORD ('+' offset=NUMBER)? ',' WORD position)? ;

position : NUMBER NUMBER NUMBER ;

operation : ('@' negated='!'? guard=WORD)? opcode=WORD DIRECTIVE* arguments? ';' ;

arguments : argument (',' argument)* ;

argument
  : '{' arguments '}'                   # vector
  | '(' arguments? ')'                  # list
  | '[' arguments ']'                   # address
  | '!' WORD                            # negation
  | WORD '|' WORD                       # pair
  | product (signs+=('+' | '-') product)*  # sum
  ;

product : factor ('*' factor)* ;

factor
  : minus='-'? NUMBER ('(' masked=argument ')')?
  | WORD ('(' inner=WORD ')')?
  ;

SECTION : '.section' ~'{'* '{' ~'}'* '}' ;
DIRECTIVE : '.' [a-zA-Z_] PART* ('::' PART+)* ;
WORD : [a-zA-Z_$%] PART* (('.' | '::') PART+)* ;
NUMBER
  : '0' [xXfFdDbB] [0-9a-fA-F]+ 'U'?
  | [0-9]+ ('U' | ('.' [0-9]*)? ([eE] [+-]? [0-9]+)?)
  ;
STRING : '"' ~["\n]* '"' ;
SPACE : [ \t\r\n\f]+ -> skip ;
COMMENT : ('//' ~'\n'* | '/*' .*? '*/') -> skip ;
STRAY : . ;
fragment PART : [a-zA-Z0-9_$] ;
