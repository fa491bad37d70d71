fn main() -> std::process::ExitCode {
    afflint::run()
}
