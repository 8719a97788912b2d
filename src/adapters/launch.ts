/** What differs between vendors, as data in an adapter's row. A custom adapter has none of it. */
export interface Dialect {
  /** Modes in which the agent asks its client before it acts, best first. */
  askingModes?: string[];
  /** Send an `initialized` notification after `initialize`. */
  sendsInitialized?: boolean;
  /** The auth method to run unasked whenever the agent offers it. */
  authMethod?: string;
  /** Advertising `fs` breaks this agent's own file tools. */
  noFileSystem?: boolean;
  /** Try `session/resume` although the agent does not advertise it. */
  resumesUnadvertised?: boolean;
  /** A shell call has no input, and its title is the command itself. */
  commandInTitle?: boolean;
  /** Where a call to an MCP tool names its server and tool, in a form that the model cannot write. */
  mcpToolName?: "name" | "raw_input" | "title_dash" | "title_underscore" | "gemini_meta" | "meta_tool_name";
}

/** An MCP server that the operator has assigned to an adapter. */
export type ExtraMcpServer =
  | { name: string; command: string; args: string[]; env: Record<string, string> }
  | { name: string; type: "http" | "sse"; url: string; headers: Record<string, string> };

/** All that is needed to start an adapter's program and speak to it. */
export interface Launch {
  adapterId: string;
  /** The program, by absolute path, and its arguments. */
  command: string[];
  /** The whole environment: the bus's, less Parley's secrets, plus the adapter's variables. */
  env: Record<string, string>;
  /** The adapter's own variable values, to be masked wherever the program's output is shown or logged. */
  secrets: string[];
  dialect: Dialect;
  mcpServers: ExtraMcpServer[];
}
