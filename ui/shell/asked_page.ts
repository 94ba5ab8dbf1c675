// A sign-in link comes by mail or chat and opens a tab of its own, so the page that someone asked
// for while signed out is kept in a cookie, which the link's door reads.

const AN_HOUR = 3600;

export function rememberPage(address: string): void {
  document.cookie = `crucible_next=${
    encodeURIComponent(address)
  }; path=/auth/link; max-age=${AN_HOUR}; samesite=lax`;
}
