//! The keys that skel reads.

pub struct Key {
    pub name: &'static str,
    pub meaning: &'static str,
}

const fn key(name: &'static str, meaning: &'static str) -> Key {
    Key { name, meaning }
}

pub static OF_MODEL: [Key; 8] = [
    key("lang", "C or Fortran. A Fortran model lists its dimensions in reverse."),
    key("procs", "The number of ranks."),
    key("group", "The name of the ADIOS group."),
    key("variables", "The list of what is written in each step."),
    key("steps", "The number of output steps. The default is 1."),
    key("method", "The ADIOS transport method. The default is POSIX."),
    key("parameters", "The method's parameters, as one string."),
    key("buf_size_mb", "The buffer of each rank for one step, in MiB. The default is 50."),
];

pub static OF_VARIABLE: [Key; 10] = [
    key("name", "The variable's name, which may be a path."),
    key("type", "The type of one element."),
    key("dims", "The word scalar, or the size of the first block."),
    key("decomposition", "One block for each rank: an inclusive [first, last] for each dimension."),
    key("global-dims", "The size of the whole array, for a regular decomposition."),
    key("decomp-procs", "The number of parts in each dimension. The first parts take the remainder."),
    key("value", "A scalar's value."),
    key("values", "A scalar's values, each as {val: …}. The first counts."),
    key("len", "A string's length in bytes."),
    key("offsets", "Names of offset variables. They do not change the layout."),
];
