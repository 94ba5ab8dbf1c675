import assert from "node:assert/strict";
import { openGitHub } from "../../../../engine/remote/github/client.ts";
import { githubGitEnv, githubToken } from "../../../../engine/base/github_token.ts";
import { FakeGitHub } from "../../../support/fake_github.ts";

const ISSUE = { owner: "acme", repo: "app", issue_number: 7 };
const COMMENTS = "/repos/acme/app/issues/7/comments";

function withComments(count) {
  return new FakeGitHub()
    .on(`GET ${COMMENTS}`, () => Array.from({ length: count }, (_, id) => ({ id })))
    .on(`POST ${COMMENTS}`, ({ body }) => body);
}

Deno.test("a list is read to its last page, through a rate limit and a server error", async () => {
  await using api = withComments(70);
  api.limitOnce("primary", 0);
  api.failOnce(502);
  const notes = [];
  const github = openGitHub(api.env, { note: (note) => notes.push(note) });
  const comments = await github.paginate(github.rest.issues.listComments, ISSUE);
  assert.deepEqual(comments.map(({ id }) => id), [...Array(70).keys()]);
  assert.deepEqual(notes, ["waiting 1s for GitHub's rate limit"]);
});

Deno.test("a write is repeated after a rate limit, and never after a server error", async () => {
  await using api = withComments(0);
  const comment = () => openGitHub(api.env).rest.issues.createComment({ ...ISSUE, body: "hi" });
  api.limitOnce("secondary", 0);
  assert.equal((await comment()).data.body, "hi");
  api.failOnce(500);
  await assert.rejects(comment(), {
    status: 500,
    message: `GitHub: POST ${COMMENTS}: 500: Server Error`,
  });
  assert.equal(api.calls.length, 3);
});

Deno.test("a refusal says what to do about it", async () => {
  await using api = withComments(0);
  const read = (env) => openGitHub({ ...api.env, ...env }).rest.issues.get(ISSUE);
  await assert.rejects(
    read({ GITHUB_TOKEN: "stale" }),
    /401: Bad credentials \(the token is wrong/,
  );
  await assert.rejects(read({ GITHUB_TOKEN: "" }), /404: Not Found \(GITHUB_TOKEN is not set\)/);
  api.limitOnce("primary", 3000);
  await assert.rejects(read(), /rate limit exceeded \(the limit lifts in \d+ min\)/);
});

Deno.test("only publishing uses the pull request token, and Git sends a token to one host", () => {
  const env = { AUTORESEARCH_PR_TOKEN: "pr", GH_TOKEN: "gh\n" };
  assert.deepEqual([githubToken(env), githubToken(env, "publish")], ["gh", "pr"]);
  assert.equal(githubGitEnv(env).GIT_CONFIG_KEY_0, "http.https://github.com/.extraHeader");
  assert.deepEqual(githubGitEnv({}), {});
});

Deno.test("a read is repeated after a web page or half an answer, and then names the cause", async () => {
  const answer = (body, type) => new Response(body, { headers: { "content-type": type } });
  const answers = [answer('{"title": "Sl', "application/json"), Response.json({ title: "Slow" })];
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => answers.shift() ?? answer("<html>Sign in</html>", "text/html; charset=utf-8"),
  );
  const env = { GITHUB_API_URL: `http://127.0.0.1:${server.addr.port}` };
  assert.equal((await openGitHub(env).rest.issues.get(ISSUE)).data.title, "Slow");
  await assert.rejects(openGitHub(env, { maxWaitMs: 0 }).rest.issues.get(ISSUE), {
    status: 0,
    message: /a web page came instead of JSON; check GITHUB_API_URL/,
  });
});
