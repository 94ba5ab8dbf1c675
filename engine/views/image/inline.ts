// The escape sequences with which some terminals show a picture.

const KITTY_CHUNK = 4096;

/** Nothing if the terminal is not known to show pictures. A multiplexer would swallow them. */
export function inlineImage(
  png: Uint8Array,
  env: Record<string, string | undefined>,
): string | undefined {
  const { TERM = "", TERM_PROGRAM = "", LC_TERMINAL, TMUX, STY } = env;
  if (TMUX || STY || /^(screen|tmux)/.test(TERM)) return;
  if (/kitty|ghostty/.test(TERM)) return kitty(png.toBase64());
  if (/^(iTerm\.app|WezTerm)$/.test(TERM_PROGRAM) || LC_TERMINAL === "iTerm2") {
    return `\x1b]1337;File=inline=1;size=${png.length}:${png.toBase64()}\x07`;
  }
}

function kitty(data: string): string {
  let sequence = "";
  for (let at = 0; at < data.length; at += KITTY_CHUNK) {
    const more = Number(at + KITTY_CHUNK < data.length);
    const keys = `${at === 0 ? "a=T,f=100,q=2," : ""}m=${more}`;
    sequence += `\x1b_G${keys};${data.slice(at, at + KITTY_CHUNK)}\x1b\\`;
  }
  return sequence;
}
