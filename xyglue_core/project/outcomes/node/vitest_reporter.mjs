// vitest evaluates a reporter's file itself, so this hands it the one that Node has loaded.
import { createRequire } from "node:module";

export default createRequire(import.meta.url)("./vitest.cjs").Reporter;
