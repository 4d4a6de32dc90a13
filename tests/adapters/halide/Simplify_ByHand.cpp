// Hand-written results in Halide's idiom. Each says what its verdict is.

template<typename To, typename From, std::enable_if_t<std::is_integral_v<From>> * = nullptr>
To same_bits(const From &from) {
    To to;
    memcpy(&to, &from, sizeof(From));
    return to;
}

template<typename To, typename From, typename std::enable_if<std::is_floating_point<From>::value>::type * = nullptr>
To same_bits(const From &from) {
    return 0;
}

Expr Simplify::visit(const Mul *op, ExprInfo *info) {
    ExprInfo a_info, b_info, wrapped, exact, mixed;
    Expr a = mutate(op->a, &a_info), b = mutate(op->b, &b_info);
    wrapped.bounds = exact.bounds = mixed.bounds = a_info.bounds * b_info.bounds;
    wrapped.alignment = a_info.alignment * b_info.alignment;
    wrapped.cast_to(op->type);
    wrapped.trim_bounds_using_alignment();
    if (wrapped.bounds.is_single_point()) return make_const(op->type, wrapped.bounds.min);  //= proved
    if (exact.bounds.is_bounded() && exact.bounds.min == 7) return make_const(op->type, 7);  //= refuted
    mixed.alignment = a_info.alignment + b_info.alignment;
    mixed.trim_bounds_using_alignment();
    if (mixed.bounds.is_single_point()) return make_const(op->type, mixed.bounds.min);  //= refuted
    return op;
}

Expr Simplify::visit(const LT *op, ExprInfo *info) {
    if (truths.count(op)) return const_true(op->type.lanes());  //= proved
    if (falsehoods.count(op)) return const_true(op->type.lanes());  //= refuted
    return op;
}

Expr Simplify::visit(const Reinterpret *op, ExprInfo *info) {
    Expr a = mutate(op->value, nullptr);
    if (!op->type.is_uint()) return op;
    auto i = as_const_int(a);
    if (i && op->type.is_scalar() && a.type().is_scalar()) return make_const(op->type, same_bits<uint64_t>(*i));  //= proved
    if (op->type.is_scalar() && a.type().is_int()) return cast(op->type, a);  //= unsupported
    return op;
}

Expr Simplify::visit(const Call *op, ExprInfo *info) {
    if (op->is_intrinsic(Call::popcount)) {
        Expr a = mutate(op->args[0], nullptr);
        if (auto u = as_const_uint(a)) return make_const(op->type, __builtin_popcountll(*u));  //= proved
        if (auto i = as_const_int(a)) return make_const(op->type, __builtin_popcountll(*i));  //= refuted
    } else if (op->is_intrinsic(Call::shift_left) || op->is_intrinsic(Call::shift_right)) {
        Expr a = mutate(op->args[0], nullptr);
        std::string name = op->name;
        if (auto n = as_const_uint(op->args[1])) {
            if (*n >= (uint64_t)op->type.bits()) return make_signed_integer_overflow(op->type);  //= proved
            if (*n == 7) return make_signed_integer_overflow(op->type);  //= refuted
            Expr power = make_const(op->type, (int64_t)1 << *n);
            if (name == Call::get_intrinsic_name(Call::shift_left)) return Mul::make(a, power);  //= proved
            return Div::make(a, power);  //= refuted
        }
    } else if (op->is_intrinsic(Call::bitwise_and)) {
        ExprInfo a_info, b_info;
        Expr a = mutate(op->args[0], &a_info), b = mutate(op->args[1], &b_info);
        auto right = a_info.to_bits_known(op->type) & b_info.to_bits_known(op->type);
        if (right.all_bits_known()) return make_const(op->type, right.value);  //= proved
        auto wrong = a_info.to_bits_known(op->type) | b_info.to_bits_known(op->type);
        if (wrong.all_bits_known()) return make_const(op->type, wrong.value);  //= refuted
    }
    return op;
}

Expr Simplify::visit(const Add *op, ExprInfo *info) {
    if (op->type.bits() < 16) return op;
    Expr a = lossless_cast(op->type.narrow(), op->a), b = lossless_cast(op->type.narrow(), op->b);
    if (a.defined() && b.defined()) return widening_add(a, b);  //= proved
    if (a.defined()) return widen_right_sub(op->b, a);  //= refuted
    return op;
}
