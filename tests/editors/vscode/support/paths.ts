import { resolve } from "node:path";

/** Where `run` leaves the package, and the tests their screenshots. */
export const SCRATCH = resolve(__dirname, "../../../../target/vscode");
export const WORKSPACE_TEMPLATE = resolve(__dirname, "../workspace");
