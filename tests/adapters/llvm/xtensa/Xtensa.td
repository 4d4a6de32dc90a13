// Our own target in the idiom of LLVM's Xtensa. Each pattern ends in a comment with the verdict that it must get.

include "llvm/Target/Target.td"

def v1i1 : ValueType;
def AR : RegisterClass<[i32]>;
def FPR : RegisterClass<[f32]>;
def BR : RegisterClass<[v1i1]>;

class Inst<dag outputs, dag inputs, string assembly, list<dag> pattern = []> : Instruction {
  let OutOperandList = outputs;
  let InOperandList = inputs;
  let AsmString = assembly;
  let Pattern = pattern;
  string Constraints = "";
}
class Binary<RegisterClass R, string opcode, list<dag> pattern = []>
  : Inst<(outs R:$d), (ins R:$x, R:$y), opcode # "\t$d, $x, $y", pattern>;
class Range<code test> : Operand<i32, "printRange_AsmOperand">, ImmLeaf<i32, test>;

def byte : Range<[{ return Imm >= -128 && Imm <= 127; }]>;
def loose_byte : Range<[{ return Imm >= -128 && Imm <= 128; }]>;
def page : Range<[{ return Imm >= -32768 && Imm <= 32512 && (Imm & 0xFF) == 0; }]>;
def count : Range<[{ return Imm >= 0 && Imm <= 15; }]>;

def smin : IntegerPair<"ISD::SMIN">;
def fma : SDNode<"ISD::FMA", [SDTCisFP<0>, SDTCisSameAs<0, 1>, SDTCisSameAs<0, 2>, SDTCisSameAs<0, 3>]>;
def fabs : Unary<"ISD::FABS">;
def unordered_less : SDNode<"XtensaISD::CMPULT", [SDTCisVT<0, v1i1>, SDTCisVT<1, f32>, SDTCisVT<2, f32>]>;
def user_register : Unary<"XtensaISD::RUR">;
def setult : PatFrag<(ops node:$x, node:$y), (setcc node:$y, node:$x, SETUGT)>;

def ADD_N : Binary<AR, "add.n", [(set AR:$d, (add AR:$x, AR:$y))]>;  // proved
def ADDX4 : Binary<AR, "addx4", [(set AR:$d, (add (shl AR:$x, (i32 2)), AR:$y))]>;  // proved
def ADDX8 : Binary<AR, "addx8", [(set AR:$d, (add AR:$x, (shl AR:$y, (i32 3))))]>;  // refuted
def MINU : Binary<AR, "minu", [(set AR:$d, (smin AR:$x, AR:$y))]>;  // refuted
def QUOS : Binary<AR, "quos", [(set AR:$d, (sdiv AR:$x, AR:$y))]>;  // proved
def SALTU : Binary<AR, "saltu", [(set AR:$d, (setult AR:$x, AR:$y))]>;  // proved

class WithRange<string opcode, Range R, SDNode operator>
  : Inst<(outs AR:$d), (ins AR:$x, R:$n), opcode # "\t$d, $x, $n", [(set AR:$d, (operator AR:$x, R:$n))]>;
def ADDI : WithRange<"addi", byte, add>;  // proved
def ADDI_LOOSE : WithRange<"addi", loose_byte, add>;  // refuted
def ADDMI : WithRange<"addmi", page, add>;  // proved
def SRLI : WithRange<"srli", count, srl>;  // proved
def SLLI : WithRange<"slli", count, shl>;  // refuted
def MOVI : Inst<(outs AR:$d), (ins byte:$n), "movi\t$d, $n", [(set AR:$d, byte:$n)]>;  // proved

def SEXT : Inst<(outs AR:$d), (ins AR:$x, count:$n), "sext\t$d, $x, $n">;
def : Pat<(i32 (sext_inreg AR:$x, i8)), (SEXT AR:$x, (i32 7))>;  // proved
def : Pat<(i32 (sext_inreg AR:$x, i16)), (SEXT AR:$x, (i32 14))>;  // refuted

def SLL : Inst<(outs AR:$d), (ins AR:$x, AR:$n), "sll\t$d, $x">;
def SSL_SLL : Inst<(outs AR:$d), (ins AR:$x, AR:$n), "ssl\t$n; sll\t$d, $x">;
def : Pat<(shl AR:$x, AR:$n), (SSL_SLL $x, $n)>;  // proved
def : Pat<(shl AR:$x, AR:$n), (SLL $x, $n)>;  // refuted

def ADD_S : Binary<FPR, "add.s", [(set FPR:$d, (fadd FPR:$x, FPR:$y))]>;  // proved
def ABS_S : Inst<(outs FPR:$d), (ins FPR:$x), "abs.s\t$d, $x", [(set FPR:$d, (fabs FPR:$x))]>;  // proved
class Compare<string opcode>
  : Inst<(outs BR:$d), (ins FPR:$x, FPR:$y), opcode # "\t$d, $x, $y", [(set BR:$d, (unordered_less FPR:$x, FPR:$y))]>;
def ULT_S : Compare<"ult.s">;  // proved
def OLT_S : Compare<"olt.s">;  // refuted

let Constraints = "$d = $sum" in
def MADD_S : Inst<(outs FPR:$d), (ins FPR:$sum, FPR:$x, FPR:$y), "madd.s\t$d, $x, $y">;
def MADD_UNTIED : Inst<(outs FPR:$d), (ins FPR:$sum, FPR:$x, FPR:$y), "madd.s\t$d, $x, $y">;
def : Pat<(fma FPR:$x, FPR:$y, FPR:$z), (MADD_S $z, $x, $y)>;  // proved
def : Pat<(fma FPR:$x, FPR:$y, FPR:$z), (MADD_S $x, $y, $z)>;  // refuted
def : Pat<(fma FPR:$x, FPR:$y, FPR:$z), (MADD_UNTIED $z, $x, $y)>;  // refuted

def WRONG_FILE : Binary<FPR, "add", [(set FPR:$d, (fadd FPR:$x, FPR:$y))]>;  // unsupported: registers a0 to a15
def PRODUCT : Binary<AR, "!product", [(set AR:$d, (mul AR:$x, AR:$y))]>;  // unsupported: pseudo-instruction
def L32I : Inst<(outs AR:$d), (ins AR:$x), "l32i\t$d, $x, 0", [(set AR:$d, (load AR:$x))]>;
def RUR : Inst<(outs AR:$d), (ins AR:$x), "rur\t$d, $x", [(set AR:$d, (user_register AR:$x))]>;
