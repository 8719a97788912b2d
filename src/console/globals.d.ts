declare module "*.css";

/** Set by the bundler, since the name has a hash in it. */
declare const WORKER_URL: string;
