//! The procedures and modules that the compiler supplies.

use std::sync::LazyLock;

use haloscope_ir::Intent;
use rustc_hash::FxHashMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Elemental,
    /// It asks about its first argument, and does not read its value.
    Inquiry,
    Other,
    /// It gives the address of its argument away.
    Address,
}

const ELEMENTAL: &str = "abs achar acos acosd acosh adjustl adjustr aimag aint alog alog10 amax0 amax1 amin0 amin1 amod anint \
    asin asind asinh atan atan2 atan2d atand atanh bessel_j0 bessel_j1 bessel_y0 bessel_y1 bge bgt ble blt btest cabs ccos cdabs ceiling cexp \
    char clog cmplx conjg cos cosd cosh csin csqrt dabs dacos dasin datan datan2 dble dcmplx dconjg dcos dcosh ddim derf derfc dexp \
    dfloat dim dimag dint dlog dlog10 dmax1 dmin1 dmod dnint dprod dreal dshiftl dshiftr dsign dsin dsinh dsqrt dtan dtanh erf erfc \
    erfc_scaled exp exponent float floor fraction gamma hypot iabs iachar iand ibclr ibits ibset ichar idim idint idnint ieor ifix imag \
    index int ior is_iostat_end is_iostat_eor ishft ishftc isign isnan leadz len_trim lge lgt lle llt log log10 log_gamma logical \
    lshift maskl maskr max max0 max1 merge merge_bits min min0 min1 mod modulo nearest nint not popcnt poppar real rrspacing rshift scale scan \
    set_exponent shifta shiftl shiftr sign sin sind sinh sngl spacing sqrt tan tand tanh trailz verify xor \
    ieee_is_nan ieee_is_finite ieee_is_normal ieee_is_negative ieee_class ieee_copy_sign";
const INQUIRY: &str = "allocated associated bit_size c_sizeof digits epsilon extends_type_of huge ieee_value is_contiguous kind lbound len \
    maxexponent minexponent new_line null precision present radix range rank same_type_as shape size sizeof storage_size tiny ubound";
const OTHER: &str = "all any c_associated command_argument_count count cshift dot_product eoshift findloc iall iany iparity matmul maxloc maxval minloc \
    minval norm2 num_images pack parity product repeat reshape selected_char_kind selected_int_kind selected_real_kind spread sum this_image \
    transfer transpose trim unpack";
const ADDRESS: &str = "loc c_loc c_funloc";

/// Each argument's keyword, after `>` if it is written and `=` if it is read and written.
const SUBROUTINES: [(&str, &str); 19] = [
    ("random_number", ">harvest"),
    ("random_seed", ">size put >get"),
    ("cpu_time", ">time"),
    ("system_clock", ">count >count_rate >count_max"),
    ("date_and_time", ">date >time >zone >values"),
    ("move_alloc", "=from >to >stat >errmsg"),
    ("mvbits", "from frompos len =to topos"),
    ("get_command", ">command >length >status"),
    ("get_command_argument", "number >value >length >status"),
    ("get_environment_variable", "name >value >length >status trim_name"),
    ("getenv", "name >value"),
    ("getarg", "pos >value"),
    ("execute_command_line", "command wait >exitstat >cmdstat >cmdmsg"),
    ("c_f_pointer", "cptr >fptr shape"),
    ("c_f_procpointer", "cptr >fptr"),
    ("flush", "unit"),
    ("exit", "status"),
    ("abort", ""),
    ("sleep", "seconds"),
];

pub fn function(name: &str) -> Option<Function> {
    static FUNCTIONS: LazyLock<FxHashMap<&str, Function>> = LazyLock::new(|| {
        let lists = [
            (ELEMENTAL, Function::Elemental),
            (INQUIRY, Function::Inquiry),
            (OTHER, Function::Other),
            (ADDRESS, Function::Address),
        ];
        lists.into_iter().flat_map(|(names, kind)| names.split_whitespace().map(move |name| (name, kind))).collect()
    });
    FUNCTIONS.get(name).copied()
}

pub(crate) fn subroutine(name: &str) -> Option<Vec<(&'static str, Intent)>> {
    let parameter = |word: &'static str| match word.split_at(1) {
        (">", keyword) => (keyword, Intent::Out),
        ("=", keyword) => (keyword, Intent::InOut),
        _ => (word, Intent::In),
    };
    SUBROUTINES
        .iter()
        .find(|(own, _)| *own == name)
        .map(|(_, parameters)| parameters.split_whitespace().map(parameter).collect())
}

/// The kinds that gfortran, Intel's and NVIDIA's compilers agree on.
pub(crate) fn constant(name: &str) -> Option<i64> {
    Some(match name {
        "int8" | "c_int8_t" | "c_signed_char" | "c_bool" | "c_char" => 1,
        "int16" | "c_int16_t" | "c_short" => 2,
        "int32" | "real32" | "c_int" | "c_int32_t" | "c_float" | "c_float_complex" => 4,
        "int64" | "real64" | "c_int64_t" | "c_long" | "c_long_long" | "c_size_t" | "c_intptr_t" | "c_ptrdiff_t"
        | "c_double" | "c_double_complex" => 8,
        "real128" => 16,
        _ => return None,
    })
}

pub fn is_module(module: &str) -> bool {
    module_exports(module, "").is_some()
}

/// Whether one of the compiler's modules has `name`. `None` for any other module.
pub(crate) fn module_exports(module: &str, name: &str) -> Option<bool> {
    let prefixes: &[_] = match module {
        "iso_c_binding" => &["c_"],
        "omp_lib" | "omp_lib_kinds" => &["omp_", "openmp_"],
        "openacc" => &["acc_", "openacc_"],
        "ieee_arithmetic" | "ieee_exceptions" | "ieee_features" => &["ieee_"],
        "iso_fortran_env" => {
            let is_kind = constant(name).is_some() && !name.starts_with("c_");
            return Some(
                is_kind
                    || ["_unit", "_kinds", "_storage_size", "_type", "_team"].iter().any(|end| name.ends_with(end))
                    || ["iostat_", "compiler_", "stat_", "atomic_"].iter().any(|start| name.starts_with(start)),
            );
        }
        _ => return None,
    };
    Some(prefixes.iter().any(|prefix| name.starts_with(prefix)))
}
