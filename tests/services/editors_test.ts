// `crucible lsp` under real editors, each set up by the very text of docs/editors.md.

import assert from "node:assert/strict";
import { join } from "node:path";
import { shellQuote } from "../../engine/base/text/format.ts";
import { BASE_ENV, CRUCIBLE } from "../support/cli.ts";
import { ROOT, scratch } from "../support/mod.ts";
import { conda, sh } from "./support/install.ts";
import { onTerminal } from "./support/terminal.ts";

const PAGE = Deno.readTextFileSync(join(ROOT, "docs/editors.md"));
const setUp = (language) => new RegExp("```" + language + "\n([^]*?)```").exec(PAGE)[1];
const PACK = "my päck";

function desk(files) {
  const folder = scratch({
    "bin/crucible": `#!/bin/sh\nexec ${CRUCIBLE.map(shellQuote).join(" ")} "$@"\n`,
    [`${PACK}/crucible.toml`]: '[agent]\nagent_cmd = "true"\n',
    [`${PACK}/lib/checks.star`]: 'def check(name):\n    return command(name = name, run = "x")\n',
    [`${PACK}/workflow.star`]: [
      '\uFEFFload("lib/checks.star", "check")',
      'scan = command(name = "scan", run = "echo 🙂", emit = {"repos": "list"})',
      'workflow(type = "playbook", tasks = [scan, check("c")])\r\n',
    ].join("\r\n"),
    ...files,
  });
  Deno.chmodSync(folder.path("bin/crucible"), 0o755);
  const env = { ...BASE_ENV, HOME: folder.dir, PATH: `${folder.path("bin")}:${BASE_ENV.PATH}` };
  return Object.assign(folder, { options: { cwd: folder.path(PACK), env, clearEnv: true } });
}

const SESSION = `
local seen = {}
local function problems(buffer, count)
  assert(vim.wait(60000, function() return #vim.diagnostic.get(buffer) == count end), "no diagnostics")
  return vim.tbl_map(function(d)
    return { vim.api.nvim_buf_get_text(buffer, d.lnum, d.col, d.end_lnum, d.end_col, {})[1], d.message }
  end, vim.diagnostic.get(buffer))
end
local function ask(method, line, character)
  local params = { textDocument = vim.lsp.util.make_text_document_params(), position = { line = line, character = character } }
  local _, reply = next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, params, 60000))
  return assert(reply.result, vim.inspect(reply))
end

vim.cmd.edit("workflow.star")
local main = vim.api.nvim_get_current_buf()
seen.misspelt = problems(main, 1)
vim.cmd("2s/emit/emits/")
problems(main, 0)
seen.hover = ask("hover", 1, 9).contents.value
seen.definition = ask("definition", 2, 45)

vim.fn.append(2, "fix = agent(over = each(scan.re")
seen.signature = ask("signatureHelp", 2, 31)
vim.lsp.util.apply_text_edits({ ask("completion", 2, 31)[1].textEdit }, main, "utf-16")
seen.completed = vim.fn.getline(3)
problems(main, 1)
vim.cmd("3d")
problems(main, 0)

vim.cmd.split("lib/checks.star")
vim.cmd("2s/run/ran/")
seen.inLibrary = problems(vim.api.nvim_get_current_buf(), 1)
seen.atCall = problems(main, 1)

local client = vim.lsp.get_clients()[1]
client:stop()
seen.stopped = vim.wait(60000, function() return client.rpc.is_closing() end)
io.stdout:write(vim.json.encode(seen))`;

Deno.test("Neovim gets diagnostics, completion, hover, signatures and definitions", async () => {
  const nvim = join(await conda("nvim=0.12.2"), "nvim");
  await using folder = desk({ "init.lua": setUp("lua"), "session.lua": SESSION });
  const args = ["--headless", "-u", "../init.lua", "-l", "../session.lua"];
  const seen = JSON.parse(await sh([nvim, ...args], folder.options));

  assert.deepEqual(seen.misspelt, [
    ["emit", 'command() has no argument "emit"; did you mean "emits"?'],
  ]);
  assert.match(seen.hover, /command\(name, run, [^]*`depends_on`/);
  assert.equal(decodeURI(seen.definition.uri), `file://${folder.path(PACK)}/lib/checks.star`);
  assert.deepEqual(seen.definition.range.start, { line: 0, character: 4 });
  const { signatures: [{ label, parameters }], activeParameter } = seen.signature;
  assert.match(label, /^each\(/);
  assert.equal(label.slice(...parameters[activeParameter].label), /\((\w+)/.exec(label)[1]);
  assert.equal(seen.completed, "fix = agent(over = each(scan.repos");
  assert.equal(seen.inLibrary[0][0], "ran");
  assert.match(seen.atCall[0].join(" "), /^check.* lib\/checks.star:2: .*"ran"/);
  assert.ok(seen.stopped);
});

Deno.test("Helix shows a diagnostic, and goes to a definition", async () => {
  const hx = join(await conda("helix=25.07.1"), "hx");
  await using folder = desk({ ".config/helix/languages.toml": setUp("toml") });
  const { code, screen } = await onTerminal([hx, "workflow.star:2:47"], folder.options, [
    ["did you mean", "/check\\(\r;hgd"],
    ["return", ":qa!\r"],
  ]);
  assert.equal(code, 0, screen);
});
