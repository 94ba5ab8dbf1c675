import * as z from "zod";

export const slug = z.string().regex(
  /^[a-z0-9][a-z0-9-]{1,62}$/,
  "must be 2 to 63 lower-case letters, digits and hyphens",
);
