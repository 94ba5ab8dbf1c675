// The usual inputs of a sample.

/** `id` is the fixture of that type which is kept. */
export const the = (type, fields) => async (world) => ({ id: await world.the(type), ...fields });

/** `id` is a new one, for an operation that uses it up. */
export const fresh = (type, fields) => async (world) => ({
  id: await world.fresh(type),
  ...fields,
});
