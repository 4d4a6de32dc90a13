multiclass Arithmetic<string opcode, SDNode Node> {
  def rr : Op2<Int32Regs, opcode # "32", [(set i32:$d, (Node i32:$a, i32:$b))]>; // proved
  def ri : Inst<(outs Int64Regs:$d), (ins Int64Regs:$a, i64imm:$b), // proved
                opcode # "64 $d, $a, $b;",
                [(set Int64Regs:$d, (Node Int64Regs:$a, imm:$b))]>;
}
defm ADD : Arithmetic<"add.s", add>;
defm DIV : Arithmetic<"div.s", sdiv>;
def UNSIGNED_DIV : Op2<Int16Regs, "div.u16", [(set Int16Regs:$d, (sdiv Int16Regs:$a, Int16Regs:$b))]>; // refuted
def PAIR : Op2<Int32Regs, "add.s16x2", [(set v2i16:$d, (add v2i16:$a, v2i16:$b))]>; // proved
// Nothing says that these registers hold i32, and on v2i16 the carry crosses lanes.
def LOOSE : Op2<Int32Regs, "add.s32", [(set Int32Regs:$d, (add Int32Regs:$a, Int32Regs:$b))]>; // refuted

// Carries
def ADD_CC : Op2<Int32Regs, "add.cc.s32", [(set i32:$d, (addc i32:$a, i32:$b))]>; // proved
def NO_CARRY : Op2<Int32Regs, "add.s32", [(set i32:$d, (addc i32:$a, i32:$b))]>; // refuted
def SUB_CC : Op2<Int32Regs, "subc.cc.s32", [(set i32:$d, (sube i32:$a, i32:$b))]>; // proved

// Comparisons of bytes
def GT : PatLeaf<(i32 4)>;
def SETP : Inst<(outs Int1Regs:$d), (ins Int32Regs:$a, Int32Regs:$b, CmpMode:$cmp),
                "setp${cmp:base}${cmp:ftz}.s32 $d, $a, $b;">;
def BFE : Inst<(outs Int32Regs:$d), (ins Int32Regs:$a, i32imm:$at, i32imm:$n), "bfe.s32 $d, $a, $at, $n;">;
def byte : PatFrag<(ops node:$x), (i16 (sext_inreg (trunc node:$x), i8))>;
def : Pat<(setgt (byte Int32Regs:$a), (byte Int32Regs:$b)), // refuted
          (SETP Int32Regs:$a, Int32Regs:$b, GT)>;
def : Pat<(setgt (byte Int32Regs:$a), (byte Int32Regs:$b)), (SETP (BFE $a, 0, 8), (BFE $b, 0, 8), GT)>; // proved

// Every condition code at once
def to_mode : SDNodeXForm<cond, [{ return getPTXCmpMode(*N); }]>;
def unsigned_or_equal : PatLeaf<(cond), [{ return !isSignedIntSetCC(N->get()); }]>;
class Compare<RegisterClass R, string assembly>
  : Inst<(outs Int1Regs:$d), (ins R:$a, R:$b, CmpMode:$cmp), "setp." # assembly # " $d, $a, $b;">;
def SETP_ANY : Compare<Int32Regs, "${cmp:ICmp}.${cmp:IType}32">;
def SETP_U : Compare<Int32Regs, "${cmp:ICmp}.u32">;
def SETP_F : Compare<Float32Regs, "${cmp:FCmp}.f32">;
def : Pat<(setcc i32:$a, i32:$b, cond:$cc), (SETP_ANY $a, $b, (to_mode $cc))>; // proved
def : Pat<(setcc i32:$a, i32:$b, cond:$cc), (SETP_U $a, $b, (to_mode $cc))>; // refuted
def : Pat<(setcc i32:$a, i32:$b, unsigned_or_equal:$cc), (SETP_U $a, $b, (to_mode $cc))>; // proved
def : Pat<(setcc f32:$a, f32:$b, cond:$cc), (SETP_F $a, $b, (to_mode $cc))>; // proved
// 7 is neu, which is true for a NaN. SETEQ leaves a NaN open, so equ will do.
def : Pat<(setcc f32:$a, f32:$b, SETONE), (SETP_F $a, $b, 7)>; // refuted
def : Pat<(setcc f32:$a, f32:$b, SETEQ), (SETP_F $a, $b, 6)>; // proved

def SET : Inst<(outs Int32Regs:$d), (ins Int32Regs:$a, Int32Regs:$b, CmpMode:$cmp), "set$cmp.s32 $d, $a, $b;">;
foreach test = [SETGT, SETUGT] in
  def : Pat<(i32 (setcc i32:$a, i32:$b, test)), (SET $a, $b, GT)>; // refuted

// Unspecified bits
def SEXT : Op1<Int32Regs, Int16Regs, "cvt.s32.s16">;
def SEXT_BYTE : Op1<Int32Regs, Int16Regs, "cvt.s32.s8">;
def : Pat<(i32 (anyext i16:$a)), (SEXT $a)>; // proved
def : Pat<(i32 (anyext i16:$a)), (SEXT_BYTE $a)>; // refuted
def : Pat<(i32 (add (anyext i16:$a), i32:$b)), (ADDrr (SEXT $a), $b)>; // unsupported: unspecified bits
def either_extension : PatFrags<(ops node:$x), [(sext node:$x), (zext node:$x)]>;
def : Pat<(i32 (either_extension i16:$a)), (SEXT $a)>; // refuted
def bfe : SDNode<"NVPTXISD::BFE", [SDTCisSameAs<0, 1>, SDTCisVT<2, i32>, SDTCisVT<3, i32>]>;
def : Pat<(bfe i32:$a, imm:$at, 8), (BFE $a, $at, 8)>; // proved
def : Pat<(sext_inreg (bfe i32:$a, imm:$at, 8), i8), (BFE $a, $at, 8)>; // proved
def : Pat<(and (bfe i32:$a, imm:$at, 8), 255), (BFE $a, $at, 8)>; // refuted

// Predicates and transforms
def WIDE : Inst<(outs Int64Regs:$d), (ins Int32Regs:$a, i32imm:$b), "mul.wide.s32 $d, $a, $b;">;
def power : SDNodeXForm<imm, [{
  APInt one(32, 1);
  return CurDAG->getTargetConstant(one.shl(N->getAPIntValue()), SDLoc(N), MVT::i32);
}]>;
def below_31 : PatLeaf<(imm), [{
  const APInt &count = N->getAPIntValue(); // 1 << 31 is negative.
  return count.ult(31);
}]>;
def below_32 : ImmLeaf<i32, [{ return Imm >= 0 && Imm < 32; }]>;
def never : ImmLeaf<i32, [{ return Imm > 4 && Imm < 2; }]>;
def secret : PatLeaf<(imm), [{ return isLucky(N); }]>;
def : Pat<(shl (sext i32:$a), below_31:$n), (WIDE $a, (power $n))>; // proved
def : Pat<(shl (sext i32:$a), below_32:$n), (WIDE $a, (power $n))>; // refuted
def divisor : ImmLeaf<i32, [{ return Imm >= 0 && Imm < 31 && 30 / Imm > 0; }]>;
def nonzero_divisor : ImmLeaf<i32, [{ return Imm > 0 && Imm < 31 && 30 / Imm > 0; }]>;
def : Pat<(shl (sext i32:$a), divisor:$n), (WIDE $a, (power $n))>; // refuted
def : Pat<(shl (sext i32:$a), nonzero_divisor:$n), (WIDE $a, (power $n))>; // proved
def : Pat<(shl (sext i32:$a), never:$n), (WIDE $a, (power $n))>; // vacuous
def : Pat<(shl (sext i32:$a), secret:$n), (WIDE $a, (power $n))>; // unsupported: isLucky(N)

// Strings of several instructions
class Rotate<string mask> : Inst<(outs Int32Regs:$d), (ins Int32Regs:$a, Int32Regs:$n),
  "{{ .reg .b32 %n, %high, %low;\n\tand.b32 %n, $n, " # mask # "; shl.b32 %high, $a, %n;\n\t"
  "sub.u32 %n, 32, %n; shr.b32 %low, $a, %n; or.b32 $d, %high, %low; }}",
  [(set i32:$d, (rotl i32:$a, i32:$n))]>;
def ROTATE : Rotate<"31">; // proved
def ROTATE_UNMASKED : Rotate<"-1">; // refuted
def HIGH : Inst<(outs Int16Regs:$d), (ins Int32Regs:$a), "{{ .reg .b16 low; mov.b32 {low, $d}, $a; }}">;
def : Pat<(extractelt v2f16:$a, 1), (HIGH $a)>; // proved
def : Pat<(extractelt v2f16:$a, 0), (HIGH $a)>; // refuted
def prmt : SDNode<"NVPTXISD::PRMT", [SDTCisVT<0, i32>, SDTCisVT<4, i32>]>;
def PRMT : Inst<(outs Int32Regs:$d), (ins Int32Regs:$a, Int32Regs:$b, Int32Regs:$c, PrmtMode:$mode),
                "prmt.b32${mode} $d, $a, $b, $c;">;
def : Pat<(prmt i32:$a, i32:$b, i32:$c, imm:$mode), (PRMT $a, $b, $c, $mode)>; // proved
def : Pat<(prmt i32:$a, i32:$b, i32:$c, imm:$mode), (PRMT $a, $b, $c, 0)>; // refuted

// Floats
def TO_INT : Inst<(outs Int32Regs:$d), (ins Float32Regs:$a, CvtMode:$mode), "cvt${mode:base}.s32.f32 $d, $a;">;
def : Pat<(i32 (fp_to_sint f32:$a)), (TO_INT $a, 2)>; // proved
def : Pat<(i32 (fp_to_sint f32:$a)), (TO_INT $a, 3)>; // refuted
def TO_FLOAT : Op1<Float32Regs, Int32Regs, "cvt.rn.f32.s32">;
def CHOOSE : Inst<(outs Int32Regs:$d), (ins Int1Regs:$p, i32imm:$a), "selp.b32 $d, $a, 0, $p;">;
def : Pat<(f32 (sint_to_fp i1:$a)), (TO_FLOAT (CHOOSE $a, -1))>; // proved
def : Pat<(f32 (sint_to_fp i1:$a)), (TO_FLOAT (CHOOSE $a, 1))>; // refuted
def BITS : Op1<Int32Regs, Float32Regs, "mov.b32">;
def : Pat<(i32 (bitconvert f32:$a)), (BITS $a)>; // proved
def FLUSHING_ADD : Op2<Float32Regs, "add.ftz.f32">;
def : Pat<(fadd f32:$a, f32:$b), (FLUSHING_ADD $a, $b)>, Requires<[flushing]>; // proved
def : Pat<(fadd f32:$a, f32:$b), (FLUSHING_ADD $a, $b)>; // refuted
def flush_flag : SDNodeXForm<imm, [{ return CurDAG->getTargetConstant(useF32FTZ() ? 1 : 0, SDLoc(), MVT::i1); }]>;
let PrintMethod = "printFTZFlag" in
def FTZFlag : OperandWithDefaultOps<i1, (ops (flush_flag (i1 0)))>;
def FADD : Inst<(outs Float32Regs:$d), (ins Float32Regs:$a, Float32Regs:$b, FTZFlag:$ftz), // proved
                "add$ftz.f32 $d, $a, $b;", [(set f32:$d, (fadd f32:$a, f32:$b))]>;
def zero : PatLeaf<(fpimm), [{ return N->getValueAPF().isZero(); }]>;
def loose_max : PatFrag<(ops node:$x, node:$y), (fmaxnum node:$x, node:$y),
                        [{ return N->getFlags().hasNoSignedZeros(); }]>;
def RECTIFY : Inst<(outs Float32Regs:$d), (ins Float32Regs:$a), "max.f32 $d, $a, 0f00000000;">;
def : Pat<(loose_max f32:$a, zero), (RECTIFY $a)>; // proved
def : Pat<(fmaxnum f32:$a, zero), (RECTIFY $a)>; // refuted
def RECIPROCAL : Op1<Float32Regs, Float32Regs, "rcp.rn.f32">;
class Exactly<string value> : PatLeaf<(fpimm), "return N->getValueAPF().convertToFloat() == " # value # ";">;
def one : Exactly<"1.0f">;
def two : Exactly<"2.0f">;
def : Pat<(fdiv one, f32:$a), (RECIPROCAL $a)>; // proved
def : Pat<(fdiv two, f32:$a), (RECIPROCAL $a)>; // refuted

// Not understood, and out of scope
def APPROXIMATE : Op2<Float32Regs, "div.approx.f32">;
def : Pat<(frem f32:$a, f32:$b), (FLUSHING_ADD $a, $b)>; // unsupported: ISD::FREM
def : Pat<(fdiv f32:$a, f32:$b), (APPROXIMATE $a, $b)>; // unsupported: div.approx.f32
def : Pat<(fdiv f32:$a, f32:$b), (APPROXIMATE $a, $b)>, Requires<[Predicate<"getDivF32Level()==0">]>;
def : Pat<(fsin f32:$a), (APPROXIMATE $a, $a)>;
def LOAD : Inst<(outs Int32Regs:$d), (ins Int64Regs:$a), "ld.u32 $d, [$a];", [(set i32:$d, (load i64:$a))]>;
