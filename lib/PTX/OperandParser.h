//===- OperandParser.h - Operands and constant expressions ------*- C++ -*-===//

#ifndef SMEMFOLD_LIB_PTX_OPERANDPARSER_H
#define SMEMFOLD_LIB_PTX_OPERANDPARSER_H

#include "Lexer.h"
#include "smemfold/PTX/Syntax.h"

namespace smemfold::ptx {

/// Parses one operand or initializer, and folds its integer arithmetic. With
/// \p IsCallOperand, parentheses enclose a list.
Operand parseOperand(Lexer &Tokens, bool IsCallOperand = false);

} // namespace smemfold::ptx

#endif // SMEMFOLD_LIB_PTX_OPERANDPARSER_H
