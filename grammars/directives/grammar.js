// OpenMP and OpenACC directives in Fortran, one to a line, with their continuation lines already joined.

const CONSTRUCT_WORDS = [
  "atomic", "barrier", "cache", "critical", "data", "declare", "distribute", "do", "end", "enter", "exit", "flush",
  "host_data", "kernels", "loop", "masked", "master", "ordered", "parallel", "routine", "section", "sections", "serial",
  "simd", "single", "target", "task", "taskgroup", "taskloop", "taskwait", "teams", "threadprivate", "update", "wait",
  "workshare",
];

const anyCase = (word) => new RegExp(word, "i");

export default grammar({
  name: "directives",

  extras: ($) => [/[ \t]/, $.comment],

  rules: {
    source: ($) => seq(repeat(seq(optional($.directive), /\r?\n/)), optional($.directive)),

    // A directive that is newer than this grammar has only clauses.
    directive: ($) => seq($.sentinel, repeat($.construct), repeat(seq(optional(","), $.clause))),

    sentinel: () => token(prec(1, /[!c*]\$(omp|acc)/i)),

    construct: ($) => seq(field("name", $.keyword), optional($.arguments)),

    // Blanks between these words are optional, as in `ENDDO`.
    keyword: () => token(repeat1(choice(...CONSTRUCT_WORDS.map(anyCase)))),

    clause: ($) => seq(field("name", $.identifier), optional($.arguments)),

    arguments: ($) => seq("(", repeat(choice($._term, ",", ":")), ")"),

    _term: ($) => choice($.identifier, $.component, $.number, $.string, $.operator, $.arguments),

    component: () => /%[ \t]*[a-z_][\w$]*/i,

    identifier: () => /[a-z_][\w$]*/i,

    number: () => /\d\w*/,

    string: () => /'[^'\n]*'|"[^"\n]*"/,

    operator: () => /[-+*/=<>\[\].]|\.[a-z]+\./i,

    comment: () => /![^$\n][^\n]*|!/,
  },
});
