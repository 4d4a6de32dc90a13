; ModuleID = 'ordinary.c'
source_filename = "ordinary.c"

%struct.pair = type { i32, i16 }

; Function Attrs: mustprogress nofree norecurse nosync nounwind willreturn memory(none)
define dso_local noundef signext i8 @clamp(i32 noundef %0, i8 noundef signext %1) local_unnamed_addr #0 {
  %3 = sext i8 %1 to i32
  %4 = add nsw i32 %0, %3
  %5 = tail call i32 @llvm.smax.i32(i32 %4, i32 -128) #2
  %6 = tail call i32 @llvm.smin.i32(i32 %5, i32 127)
  %7 = trunc i32 %6 to i8
  ret i8 %7
}

define dso_local i32 @unoptimized(i32 noundef %a, i32 noundef %b) #1 {
entry:
  %retval = alloca i32, align 4
  %a.addr = alloca i32, align 4
  store i32 %a, ptr %a.addr, align 4
  %0 = load i32, ptr %a.addr, align 4
  %cmp = icmp sgt i32 %0, %b
  br i1 %cmp, label %if.then, label %if.else, !prof !1

if.then:                                          ; preds = %entry
  store i32 %0, ptr %retval, align 4
  br label %return

if.else:                                          ; preds = %entry
  %sub = sub nsw i32 %b, 7
  store i32 %sub, ptr %retval, align 4
  br label %return

return:                                           ; preds = %if.else, %if.then
  %1 = load i32, ptr %retval, align 4
  ret i32 %1
}

define zeroext i16 @cases(i8 zeroext %k, i16 %x) {
  switch i8 %k, label %other [
    i8 0, label %"first case"
    i8 9, label %"first case"
    i8 -1, label %end
    i8 40, label %never
  ]
never:
  unreachable
"first case":
  %d = shl i16 %x, 1
  br label %end
other:
  br label %end
end:
  %r = phi i16 [ %d, %"first case" ], [ 5, %other ], [ %x, %0 ]
  ret i16 %r
}

define i32 @guarded_division(i32 %a, i32 %b) {
entry:
  %z = icmp eq i32 %b, 0
  br i1 %z, label %end, label %divide
divide:
  %q = udiv i32 %a, %b
  br label %end
end:
  %r = phi i32 [ -1, %entry ], [ %q, %divide ]
  ret i32 %r
}

define i32 @assumed(i32 %a) {
  %small = icmp ult i32 %a, 256
  call void @llvm.assume(i1 %small)
  %n = call i32 @llvm.ctpop.i32(i32 %a), !range !0
  %r = and i32 %n, 63
  ret i32 %r
}

define { i32, i1 } @checked_sum(i32 %a, i32 %b) {
  %r = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %a, i32 %b)
  ret { i32, i1 } %r
}

define i1 @product_overflows(i8 %a, i8 %b) {
  %p = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 %a, i8 %b)
  %r = extractvalue { i8, i1 } %p, 1
  ret i1 %r
}

define %struct.pair @fields(i8 %skipped, %struct.pair %p, i64 %w) {
  %low = trunc i64 %w to i16
  %r = insertvalue %struct.pair %p, i16 %low, 1
  ret %struct.pair %r
}

define i64 @on_the_stack(i32 %a, i64 %b, i32 %c, i64 %d, i8 %e, i64 %f) {
  %wide = zext i8 %e to i64
  %s = xor i64 %b, %d
  %t = sub i64 %s, %f
  %r = or i64 %t, %wide
  ret i64 %r
}

define i24 @odd_width(i24 %a, i5 %n) {
  %wide = zext i5 %n to i24
  %r = call i24 @llvm.fshr.i24(i24 %a, i24 -2, i24 3)
  %s = ashr exact i24 %r, %wide
  ret i24 %s
}

define i128 @wide(i32 %skipped, i128 %a, i128 %b) {
  %r = add i128 %a, %b
  ret i128 %r
}

define i32 @frozen(i32 %a, i32 %n) {
  %s = shl i32 %a, %n
  %f = freeze i32 %s
  %r = and i32 %f, 15
  ret i32 %r
}

define <4 x i16> @lanes(<4 x i16> %a, i16 %b) {
  %one = insertelement <4 x i16> undef, i16 %b, i64 0
  %all = shufflevector <4 x i16> %one, <4 x i16> poison, <4 x i32> zeroinitializer
  %sum = call <4 x i16> @llvm.uadd.sat.v4i16(<4 x i16> %a, <4 x i16> %all)
  %less = icmp slt <4 x i16> %a, <i16 1, i16 2, i16 poison, i16 4>
  %pick = select <4 x i1> %less, <4 x i16> %sum, <4 x i16> %a
  %r = shufflevector <4 x i16> %pick, <4 x i16> undef, <4 x i32> <i32 3, i32 poison, i32 5, i32 0>
  ret <4 x i16> %r
}

define i8 @reduced(i32 %a) {
  %v = bitcast i32 %a to <4 x i8>
  %r = call i8 @llvm.vector.reduce.umax.v4i8(<4 x i8> %v)
  ret i8 %r
}

define i32 @float_bits(float %a) {
  %n = fneg float %a
  %r = bitcast float %n to i32
  ret i32 %r
}

define float @float_arithmetic(float %a, float %b, i32 %n) #0 {
  %c = sitofp i32 %n to float
  %p = fmul float %a, %c
  %less = fcmp nnan ult float %p, 0x3FB99999A0000000
  %r = select i1 %less, float %p, float %b
  ret float %r
}

declare i32 @llvm.smax.i32(i32, i32) #2
declare i32 @llvm.smin.i32(i32, i32) #2
declare i32 @llvm.ctpop.i32(i32)
declare void @llvm.assume(i1 noundef)
declare { i32, i1 } @llvm.sadd.with.overflow.i32(i32, i32)
declare { i8, i1 } @llvm.umul.with.overflow.i8(i8, i8)
declare i24 @llvm.fshr.i24(i24, i24, i24)
declare <4 x i16> @llvm.uadd.sat.v4i16(<4 x i16>, <4 x i16>)
declare i8 @llvm.vector.reduce.umax.v4i8(<4 x i8>)

attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(none) "frame-pointer"="all" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "unsafe-fp-math"="false" }
attributes #1 = { noinline nounwind optnone "denormal-fp-math-f32"="preserve-sign,preserve-sign" }
attributes #2 = { nounwind }

!0 = !{i32 0, i32 9}
!1 = !{!"branch_weights", i32 1, i32 2000}

define i32 @0(i32 %a) sanitize_address "probe-stack"="inline-asm" personality ptr null {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr nonnull %slot)
  store i32 %a, ptr %slot
  %r = load i32, ptr %slot
  ret i32 %r
}

define i32 @"\01raw"(i1 %c) {
  br i1 %c, label %yes, label %no, !prof !{!"branch_weights", i32 1, i32 2}
yes:
  ret i32 1
no:
  ret i32 2
}
