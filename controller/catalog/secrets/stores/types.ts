/** Where values are kept. A store that cannot be used throws an `ApiError` with status 503. */
export interface SecretStore {
  write(location: string, value: string): Promise<void>;
  /** The latest value. */
  read(location: string): Promise<string | undefined>;
  /** Every version of it. Removing what is not there is no error. */
  remove(location: string): Promise<void>;
}
