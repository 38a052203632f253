fn main() {
    println!("cargo::rerun-if-changed=directives/src/parser.c");
    cc::Build::new().std("c11").include("directives/src").file("directives/src/parser.c").compile("directives");
}
