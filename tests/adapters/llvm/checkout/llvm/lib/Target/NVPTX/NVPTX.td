// Our own target in the idiom of NVPTX. Each pattern ends in a comment with the verdict that it must get.

include "llvm/Target/Target.td"

def Int1Regs : RegisterClass<[i1]>;
def Int16Regs : RegisterClass<[i16, f16]>;
def Int32Regs : RegisterClass<[i32, v2i16, v2f16]>;
def Int64Regs : RegisterClass<[i64]>;
def Float32Regs : RegisterClass<[f32]>;

class Inst<dag outputs, dag inputs, string assembly, list<dag> pattern = []> : Instruction {
  let OutOperandList = outputs;
  let InOperandList = inputs;
  let AsmString = assembly;
  let Pattern = pattern;
}
class Op1<RegisterClass D, RegisterClass A, string opcode> : Inst<(outs D:$d), (ins A:$a), opcode # " $d, $a;">;
class Op2<RegisterClass R, string opcode, list<dag> pattern = []>
  : Inst<(outs R:$d), (ins R:$a, R:$b), opcode # " \t$d, $a, $b;", pattern>;

def CmpMode : Operand<i32, "printCmpMode">;
def CvtMode : Operand<i32, "printCvtMode">;
def PrmtMode : Operand<i32, "printPrmtMode">;
def flushing : Predicate<"useF32FTZ()">;

include "NVPTXInstrInfo.td"
include "NVPTXIntrinsics.td"
