// A small stand-in for LLVM's target classes, with the fields that the front end reads.

class ValueType;
foreach name = ["i1", "i8", "i16", "i32", "i64", "f16", "f32", "f64", "v2i16", "v2f16", "OtherVT", "iPTR"] in
  def "" # name : ValueType;

class RegisterClass<list<ValueType> types> { list<ValueType> RegTypes = types; }
class Operand<ValueType type, string printer = "printOperand"> {
  ValueType Type = type;
  string PrintMethod = printer;
}
class OperandWithDefaultOps<ValueType type, dag defaults> : Operand<type> { dag DefaultOps = defaults; }
foreach type = [i16, i32, i64, f32] in
  def type # "imm" : Operand<type>;

def ins; def outs; def ops; def set; def node;
class Predicate<string condition> { string CondString = condition; }
class Requires<list<Predicate> predicates> { list<Predicate> Predicates = predicates; }
class Instruction {
  dag OutOperandList;
  dag InOperandList;
  string AsmString;
  list<dag> Pattern;
  list<Predicate> Predicates = [];
}
class Pattern<dag source, list<dag> results> {
  dag PatternToMatch = source;
  list<dag> ResultInstrs = results;
  list<Predicate> Predicates = [];
}
class Pat<dag source, dag result> : Pattern<source, [result]>;

class SDTypeConstraint<int operand> { int OperandNum = operand; }
class SDTCisInt<int operand> : SDTypeConstraint<operand>;
class SDTCisFP<int operand> : SDTypeConstraint<operand>;
class SDTCisVT<int operand, ValueType type> : SDTypeConstraint<operand> { ValueType VT = type; }
class SDTCisSameAs<int operand, int other> : SDTypeConstraint<operand> { int OtherOperandNum = other; }
class SDTCisEltOfVec<int operand, int other> : SDTypeConstraint<operand> { int OtherOpNum = other; }
class SDTCisOpSmallerThanOp<int operand, int other> : SDTypeConstraint<operand> { int BigOperandNum = other; }
class SDTCisVTSmallerThanOp<int operand, int other> : SDTypeConstraint<operand> { int OtherOperandNum = other; }
class SDTypeProfile<int results, list<SDTypeConstraint> constraints> {
  int NumResults = results;
  list<SDTypeConstraint> Constraints = constraints;
}

class Property;
def SDNPHasChain : Property;
def IntrNoMem : Property;
class SDNode<string opcode, list<SDTypeConstraint> constraints = [], list<Property> properties = []> {
  string Opcode = opcode;
  SDTypeProfile TypeProfile = SDTypeProfile<1, constraints>;
  list<Property> Properties = properties;
}
class Unary<string opcode> : SDNode<opcode, [SDTCisSameAs<0, 1>]>;
class IntegerPair<string opcode> : SDNode<opcode, [SDTCisInt<0>, SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>]>;
class FloatPair<string opcode> : SDNode<opcode, [SDTCisFP<0>, SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>]>;
class Shift<string opcode> : SDNode<opcode, [SDTCisInt<0>, SDTCisSameAs<0, 1>, SDTCisVT<2, i32>]>;
class Widening<string opcode> : SDNode<opcode, [SDTCisInt<0>, SDTCisOpSmallerThanOp<1, 0>]>;

def imm : SDNode<"ISD::Constant">;
def fpimm : SDNode<"ISD::ConstantFP">;
def cond : SDNode<"ISD::CONDCODE">;
def add : IntegerPair<"ISD::ADD">;
def addc : IntegerPair<"ISD::ADDC">;
def sube : IntegerPair<"ISD::SUBE">;
def mul : IntegerPair<"ISD::MUL">;
def sdiv : IntegerPair<"ISD::SDIV">;
def and : IntegerPair<"ISD::AND">;
def xor : IntegerPair<"ISD::XOR">;
def shl : Shift<"ISD::SHL">;
def srl : Shift<"ISD::SRL">;
def rotl : Shift<"ISD::ROTL">;
def sext : Widening<"ISD::SIGN_EXTEND">;
def zext : Widening<"ISD::ZERO_EXTEND">;
def anyext : Widening<"ISD::ANY_EXTEND">;
def trunc : SDNode<"ISD::TRUNCATE", [SDTCisInt<0>, SDTCisOpSmallerThanOp<0, 1>]>;
def sext_inreg : SDNode<"ISD::SIGN_EXTEND_INREG", [SDTCisSameAs<0, 1>, SDTCisVTSmallerThanOp<2, 1>]>;
def setcc : SDNode<"ISD::SETCC", [SDTCisSameAs<1, 2>]>;
def bitconvert : SDNode<"ISD::BITCAST">;
def extractelt : SDNode<"ISD::EXTRACT_VECTOR_ELT", [SDTCisEltOfVec<0, 1>, SDTCisVT<2, i32>]>;
def sint_to_fp : SDNode<"ISD::SINT_TO_FP", [SDTCisFP<0>, SDTCisInt<1>]>;
def fp_to_sint : SDNode<"ISD::FP_TO_SINT", [SDTCisInt<0>, SDTCisFP<1>]>;
def fadd : FloatPair<"ISD::FADD">;
def fdiv : FloatPair<"ISD::FDIV">;
def frem : FloatPair<"ISD::FREM">;
def fmaxnum : FloatPair<"ISD::FMAXNUM">;
def fsin : Unary<"ISD::FSIN">;
def load : SDNode<"ISD::LOAD", [], [SDNPHasChain]>;

class CondCode;
foreach name = ["SETEQ", "SETGT", "SETUGT", "SETONE"] in
  def "" # name : CondCode;

class SDNodeXForm<SDNode opcode, code function> {
  SDNode Opcode = opcode;
  code XFormFunction = function;
}
def NOOP_SDNodeXForm : SDNodeXForm<imm, "">;
class PatFrags<dag operands, list<dag> fragments, code predicate = ""> {
  dag Operands = operands;
  list<dag> Fragments = fragments;
  code PredicateCode = predicate;
  code ImmediateCode = "";
  SDNodeXForm OperandTransform = NOOP_SDNodeXForm;
}
class PatFrag<dag operands, dag fragment, code predicate = ""> : PatFrags<operands, [fragment], predicate>;
class PatLeaf<dag fragment, code predicate = ""> : PatFrag<(ops), fragment, predicate>;
class ImmLeaf<ValueType type, code predicate> : PatLeaf<(type imm)> { let ImmediateCode = predicate; }
def setgt : PatFrag<(ops node:$x, node:$y), (setcc node:$x, node:$y, SETGT)>;

class LLVMType<ValueType type> { ValueType VT = type; }
class Intrinsic<ValueType result, list<ValueType> parameters> {
  list<LLVMType> RetTypes = [LLVMType<result>];
  list<LLVMType> ParamTypes = !foreach(type, parameters, LLVMType<type>);
  list<Property> IntrProperties = [IntrNoMem];
}
