def int_nvvm_rotate_b32 : Intrinsic<i32, [i32, i32]>;
def int_nvvm_mulhi_ui : Intrinsic<i32, [i32, i32]>;
def int_nvvm_f2i_rm : Intrinsic<i32, [f32]>;
def int_nvvm_add_rz_f : Intrinsic<f32, [f32, f32]>;
def int_nvvm_shuffle_cards : Intrinsic<i32, [i32]>;
def int_nvvm_read_ptx_sreg_tid_x : Intrinsic<i32, []>;

def MUL_HI : Op2<Int32Regs, "mul.hi.u32">;
def MUL_HI_SIGNED : Op2<Int32Regs, "mul.hi.s32">;
def ADD_RZ : Op2<Float32Regs, "add.rz.f32">;
def ADD_RM : Op2<Float32Regs, "add.rm.f32">;

def : Pat<(int_nvvm_rotate_b32 i32:$a, i32:$n), (ROTATE $a, $n)>; // proved
def : Pat<(int_nvvm_mulhi_ui i32:$a, i32:$b), (MUL_HI $a, $b)>; // proved
def : Pat<(int_nvvm_mulhi_ui i32:$a, i32:$b), (MUL_HI_SIGNED $a, $b)>; // refuted
def : Pat<(int_nvvm_f2i_rm f32:$a), (TO_INT $a, 3)>; // proved
def : Pat<(int_nvvm_f2i_rm f32:$a), (TO_INT $a, 4)>; // refuted
def : Pat<(int_nvvm_add_rz_f f32:$a, f32:$b), (ADD_RZ $a, $b)>; // proved
def : Pat<(int_nvvm_add_rz_f f32:$a, f32:$b), (ADD_RM $a, $b)>; // refuted
def : Pat<(int_nvvm_shuffle_cards i32:$a), (MUL_HI $a, $a)>; // unsupported: int_nvvm_shuffle_cards
def THREAD : Inst<(outs Int32Regs:$d), (ins), "mov.u32 $d, %tid.x;", [(set i32:$d, (int_nvvm_read_ptx_sreg_tid_x))]>;
