"""A small back end of our own, in the idiom of Halide's."""

from ruleproof.adapters.halide_xtensa import units
from ruleproof.ir.rule import ReadOptions
from ruleproof.prover.result import decide
from ruleproof.readers.sources import Listing

SCALARS = ("u8", "i8", "u16", "i16", "i32", "u32")
VECTORS = (*SCALARS, "i24", "i48", "i64")
CODES = {"i": "Int", "u": "UInt"}
WILDCARDS = "\n".join(
    [f'Expr wild_{t} = Variable::make({CODES[t[0]]}({t[1:]}), "*");' for t in SCALARS]
    + [f'Expr wild_{t}x = Variable::make(Type(Type::{CODES[t[0]]}, {t[1:]}, 0), "*");' for t in VECTORS]
)

OPTIMIZE = """
Expr two_registers = Variable::make(Int(16, 64), "*");

Expr i48(Expr narrow) { return cast(Int(48, narrow.type().lanes()), narrow); }
Expr splat(Expr scalar, int count = 0) { return Broadcast::make(scalar, count); }
Expr sum_of(Expr lanes) { return VectorReduce::make(VectorReduce::Add, lanes, 0); }
Expr named(const string &name, Expr like, const vector<Expr> &operands) {
    return Call::make(like.type(), name, operands, Call::PureExtern);
}
Expr every_other(Expr wide, int first) {
    vector<int> chosen;
    for (int k = first; k < wide.type().lanes(); k++) {
        if (k % 2 == first) {
            chosen.push_back(k);
        }
    }
    return Shuffle::make({wide}, chosen);
}

class Selector : public IRGraphMutator {
    Expr visit(const Call *op) override {
        @HANDWRITTEN@
        int words = target.natural_vector_size<int32_t>();
        static const std::vector<Pattern> table = {
            @PATTERNS@
        };
        if (@GUARD@) {
            Expr chosen = @APPLY@(op, table, this);
            if (!chosen.same_as(op)) {
                return chosen;
            }
        }
        return IRGraphMutator::visit(op);
    }
    @METHODS@
};

class Tidier : public IRMutator {
    Expr visit(const Add *op) override { return op->a; }
};
"""

GENERATOR = """
CodeGen_Xtensa::CodeGen_Xtensa() : direct{
    {"halide_xtensa_mean", "IVP_AVGUNX16"},
    {"halide_xtensa_minus", "IVP_SUBNX16"},
    {"halide_xtensa_product", "IVP_MULNX16"},
    {"halide_xtensa_mixed_product", "IVP_MULUSNX16"},
    {"halide_xtensa_scale", "IVP_PACKVRNRNX48"},
    {"halide_xtensa_low_words", "IVP_CVT32SNX48L"},
    {"halide_xtensa_total", "IVP_RADDNX16"},
    {"halide_xtensa_unheard_of", "IVP_FROBNX16"},
} {}

string CodeGen_Xtensa::print_xtensa_call(const Call *op) {
    vector<string> printed;
    for (size_t k = 0; k < op->args.size(); k++) {
        printed.push_back(print_expr(op->args[k]));
    }
    ostringstream out;
    if (op->name == "halide_xtensa_gap") {
        out << (op->args[0].type().is_int() ? "IVP_ABSSUBNX16(" : "IVP_ABSSUBUNX16U(");
    } else if (op->name == "halide_xtensa_unsigned_gap") {
        out << "IVP_ABSSUBUNX16U(";
    } else if (op->name == "halide_xtensa_word") {
        out << "IVP_EXTRN_2X32(IVP_MOVN_2X32_FROMNX16(IVP_MOVNX16_FROM2NX8(" + printed[0] + ")), ";
        return out.str() + printed[1] + ")";
    } else {
        out << (direct.count(op->name) ? direct.at(op->name) : op->name) << "(";
    }
    out << with_commas(printed) << ")";
    return out.str();
}
"""

RUNTIME = """
template<typename Piece, int Count>
struct MultipleOfNativeVector {
    enum Tag { from_native_vector };
    Piece __attribute__((aligned(64))) native_vector[Count];
    MultipleOfNativeVector() {}
    MultipleOfNativeVector(Tag, const Piece &low, const Piece &high) {
        static_assert(Count == 2, "two registers");
        native_vector[0] = low;
        native_vector[1] = high;
    }
};

using shorts = xb_vecNx16;
using words = xb_vecN_2x32v;
using sums = xb_vecNx48;
using shorts_x2 = MultipleOfNativeVector<shorts, 2>;
using words_x2 = MultipleOfNativeVector<words, 2>;

inline sums halide_xtensa_accumulate(const sums &start, const shorts &p, const shorts &q) {
    sums running = start;
    IVP_MULANX16(running, p, q);
    return running;
}
"""


def write(folder, patterns="", definitions="", **parts):
    """Returns the path of XtensaOptimize.cpp."""
    defaults = {"handwritten": "", "methods": "", "guard": "op->type.is_vector()", "apply": "apply_patterns"}
    text = WILDCARDS + OPTIMIZE
    for name, part in {**defaults, **parts, "patterns": patterns}.items():
        text = text.replace(f"@{name.upper()}@", part)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "XtensaOptimize.cpp").write_text(text)
    (folder / "CodeGen_Xtensa.cpp").write_text(GENERATOR)
    (folder / "CodeGen_Xtensa_vectors.template.cpp").write_text(RUNTIME + definitions)
    return folder / "XtensaOptimize.cpp"


def read(path, **options):
    (unit,) = units(Listing(path, [path]))
    return unit.read(ReadOptions(**options))


def results(path, **options):
    return [decide(rule.meaning, timeout=30) for rule in read(path, **options).rules]


def entry(name, pattern, *flags):
    written = " | ".join(f"Pattern::{flag}" for flag in flags)
    return f'{{"halide_xtensa_{name}", {pattern}{", " * bool(flags)}{written}}},\n'


def called(name, like, *operands):
    return f'named("halide_xtensa_{name}", {like}, {{{", ".join(map(str, operands))}}})'
