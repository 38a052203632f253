// Bundles the extension and its panels into dist/.
import { build } from "esbuild";

const common = { bundle: true, minify: true, target: "es2023", outdir: "dist", logLevel: "warning" };

await build({ ...common, entryPoints: ["src/extension.ts"], platform: "node", external: ["vscode"], keepNames: true });
await build({ ...common, entryPoints: ["webview/main.tsx", "webview/style.css"], platform: "browser" });
