// GitHub acts on a pushed commit's message, even inside backticks: it notifies whoever is mentioned,
// links and closes issues, and skips the checks on request.

/** Other people's words for a one-line message. A visible space breaks each thing that would act. */
export function inertInCommit(text: string): string {
  return text
    .replace(/(?<![a-z0-9])@(?=\w)|#(?=\d)|\bGH-(?=\d)|\/(?:issues|pull)\/(?=\d)/gi, "$& ")
    .replace(/\[((?:skip|no) \w+|\w+ skip)\]/gi, "($1)");
}
