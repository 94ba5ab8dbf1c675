/**
 * Each test's database is a new instance of Postgres in WebAssembly, and lives for seconds. Optimising
 * all that V8 usually would doubles its start.
 */
export const TEST_ENV = { DENO_V8_FLAGS: "--wasm-tiering-budget=200000000" };
