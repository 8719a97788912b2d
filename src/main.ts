#!/usr/bin/env bun
import { startApp } from "./app.ts";
import { findHome } from "./home.ts";
import { createLog } from "./log.ts";

const app = await startApp({
  home: findHome(process.env),
  env: process.env,
  log: createLog(({ text }) => console.error(text)),
});
console.log(`Parley is at ${app.url()}`);
