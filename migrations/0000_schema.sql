CREATE TABLE `adapters` (
	`id` text PRIMARY KEY NOT NULL,
	`definition` text,
	`enabled` integer DEFAULT true NOT NULL,
	`env` text NOT NULL,
	`defaults` text NOT NULL,
	`installed` text,
	`system` text
);
--> statement-breakpoint
CREATE TABLE `mcp_servers` (
	`name` text PRIMARY KEY NOT NULL,
	`server` text NOT NULL,
	`adapters` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `skill_packs` (
	`name` text PRIMARY KEY NOT NULL,
	`source` text,
	`folders` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `imported_messages` (
	`thread_key` integer NOT NULL,
	`source_id` text NOT NULL,
	`seq` integer NOT NULL,
	`edit_version` integer NOT NULL,
	`reacted_at` integer NOT NULL,
	PRIMARY KEY(`thread_key`, `source_id`),
	FOREIGN KEY (`thread_key`) REFERENCES `threads`(`key`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `imported_threads` (
	`thread_key` integer PRIMARY KEY NOT NULL,
	`status` text NOT NULL,
	FOREIGN KEY (`thread_key`) REFERENCES `threads`(`key`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `agents` (
	`key` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`kind` text NOT NULL,
	`ide` text NOT NULL,
	`model` text NOT NULL,
	`display_name` text,
	`description` text DEFAULT '' NOT NULL,
	`emoji` text,
	`capabilities` text NOT NULL,
	`skills` text NOT NULL,
	`session` text,
	`registered_at` integer NOT NULL,
	`seen_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `agents_id_unique` ON `agents` (`id`);--> statement-breakpoint
CREATE INDEX `agents_session` ON `agents` (`session`);--> statement-breakpoint
CREATE TABLE `chat_tokens` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`hash` text NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `chat_tokens_hash_unique` ON `chat_tokens` (`hash`);--> statement-breakpoint
CREATE TABLE `decisions` (
	`key` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`thread_key` integer NOT NULL,
	`agent_id` text,
	`kind` text NOT NULL,
	`title` text NOT NULL,
	`status` text NOT NULL,
	`live` integer DEFAULT false NOT NULL,
	`options` text NOT NULL,
	`fields` text NOT NULL,
	`answer` text,
	`created_at` integer NOT NULL,
	`expires_at` integer,
	`resolved_at` integer,
	`detail` text NOT NULL,
	FOREIGN KEY (`thread_key`) REFERENCES `threads`(`key`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `decisions_id_unique` ON `decisions` (`id`);--> statement-breakpoint
CREATE INDEX `decisions_status` ON `decisions` (`status`);--> statement-breakpoint
CREATE INDEX `decisions_thread` ON `decisions` (`thread_key`);--> statement-breakpoint
CREATE TABLE `edits` (
	`message_key` integer NOT NULL,
	`version` integer NOT NULL,
	`old_content` text NOT NULL,
	`edited_by` text NOT NULL,
	`created_at` integer NOT NULL,
	PRIMARY KEY(`message_key`, `version`),
	FOREIGN KEY (`message_key`) REFERENCES `messages`(`key`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `members` (
	`thread_key` integer NOT NULL,
	`agent_key` integer NOT NULL,
	`handle` text NOT NULL,
	`folded_handle` text NOT NULL,
	`joined_at` integer NOT NULL,
	`left_at` integer,
	PRIMARY KEY(`thread_key`, `agent_key`),
	FOREIGN KEY (`thread_key`) REFERENCES `threads`(`key`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`agent_key`) REFERENCES `agents`(`key`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `members_handle` ON `members` (`thread_key`,`folded_handle`) WHERE "members"."left_at" is null;--> statement-breakpoint
CREATE INDEX `members_agent` ON `members` (`agent_key`);--> statement-breakpoint
CREATE TABLE `messages` (
	`key` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`thread_key` integer NOT NULL,
	`seq` integer NOT NULL,
	`author_kind` text NOT NULL,
	`author_id` text,
	`author` text NOT NULL,
	`role` text NOT NULL,
	`priority` text DEFAULT 'normal' NOT NULL,
	`reply_to_seq` integer,
	`human_only` integer DEFAULT false NOT NULL,
	`turn_id` text,
	`spent` integer,
	`stop_reason` text,
	`edit_version` integer DEFAULT 0 NOT NULL,
	`edited_at` integer,
	`created_at` integer NOT NULL,
	`metadata` text,
	`content` text NOT NULL,
	FOREIGN KEY (`thread_key`) REFERENCES `threads`(`key`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `messages_seq` ON `messages` (`thread_key`,`seq`);--> statement-breakpoint
CREATE INDEX `messages_spent` ON `messages` (`thread_key`,`spent`) WHERE "messages"."spent" is not null;--> statement-breakpoint
CREATE INDEX `messages_priority` ON `messages` (`thread_key`,`priority`,`seq`) WHERE "messages"."priority" <> 'normal';--> statement-breakpoint
CREATE INDEX `messages_time` ON `messages` (`created_at`);--> statement-breakpoint
CREATE INDEX `messages_stop` ON `messages` (`stop_reason`) WHERE "messages"."stop_reason" is not null;--> statement-breakpoint
CREATE TABLE `meta` (
	`name` text PRIMARY KEY NOT NULL,
	`value` text NOT NULL
);
--> statement-breakpoint
CREATE TABLE `reactions` (
	`id` text PRIMARY KEY NOT NULL,
	`message_key` integer NOT NULL,
	`agent_id` text NOT NULL,
	`agent_name` text NOT NULL,
	`reaction` text NOT NULL,
	`created_at` integer NOT NULL,
	FOREIGN KEY (`message_key`) REFERENCES `messages`(`key`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `reactions_once` ON `reactions` (`message_key`,`agent_id`,`reaction`);--> statement-breakpoint
CREATE TABLE `subscriptions` (
	`session` text NOT NULL,
	`uri` text NOT NULL,
	`created_at` integer NOT NULL,
	PRIMARY KEY(`session`, `uri`)
);
--> statement-breakpoint
CREATE TABLE `templates` (
	`id` text PRIMARY KEY NOT NULL,
	`name` text NOT NULL,
	`description` text,
	`system_prompt` text,
	`default_metadata` text,
	`seats` text,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `threads` (
	`key` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`topic` text NOT NULL,
	`folded_topic` text NOT NULL,
	`status` text DEFAULT 'discuss' NOT NULL,
	`archived_from` text,
	`system_prompt` text,
	`template_id` text,
	`metadata` text,
	`summary` text,
	`workspace` text,
	`parent_id` text,
	`admin_id` text,
	`admin_type` text,
	`admin_since` integer,
	`coordinated` integer DEFAULT true NOT NULL,
	`timeout_seconds` integer DEFAULT 60 NOT NULL,
	`switch_timeout_seconds` integer DEFAULT 60 NOT NULL,
	`nudged` integer DEFAULT false NOT NULL,
	`paused` integer DEFAULT false NOT NULL,
	`last_seq` integer DEFAULT 0 NOT NULL,
	`read_seq` integer DEFAULT 0 NOT NULL,
	`created_at` integer NOT NULL,
	`updated_at` integer NOT NULL,
	`closed_at` integer,
	`deleted_at` integer
);
--> statement-breakpoint
CREATE UNIQUE INDEX `threads_id_unique` ON `threads` (`id`);--> statement-breakpoint
CREATE INDEX `threads_topic` ON `threads` (`folded_topic`);--> statement-breakpoint
CREATE INDEX `threads_created` ON `threads` (`created_at`);--> statement-breakpoint
CREATE INDEX `threads_parent` ON `threads` (`parent_id`) WHERE "threads"."parent_id" is not null;--> statement-breakpoint
CREATE TABLE `uploads` (
	`file` text NOT NULL,
	`thread_key` integer NOT NULL,
	PRIMARY KEY(`file`, `thread_key`),
	FOREIGN KEY (`thread_key`) REFERENCES `threads`(`key`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `imported_sessions` (
	`key` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`adapter` text NOT NULL,
	`session_id` text NOT NULL,
	`started_at` integer,
	`thread_key` integer NOT NULL,
	`seat_id` text NOT NULL,
	`file` text NOT NULL,
	`position` integer NOT NULL,
	`progress` integer DEFAULT 0 NOT NULL,
	`updated_at` integer
);
--> statement-breakpoint
CREATE INDEX `imported_sessions_id` ON `imported_sessions` (`adapter`,`session_id`);--> statement-breakpoint
CREATE TABLE `claims` (
	`id` text NOT NULL,
	`thread_key` integer NOT NULL,
	`agent_key` integer NOT NULL,
	`pattern` text NOT NULL,
	`root` text,
	`glob` text NOT NULL,
	`reason` text,
	`expires_at` integer NOT NULL,
	PRIMARY KEY(`agent_key`, `thread_key`, `pattern`),
	FOREIGN KEY (`thread_key`) REFERENCES `threads`(`key`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`agent_key`) REFERENCES `agents`(`key`) ON UPDATE no action ON DELETE no action
);
--> statement-breakpoint
CREATE UNIQUE INDEX `claims_id_unique` ON `claims` (`id`);--> statement-breakpoint
CREATE INDEX `claims_expiry` ON `claims` (`expires_at`);--> statement-breakpoint
CREATE TABLE `worktrees` (
	`key` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`seat_id` text NOT NULL,
	`handle` text NOT NULL,
	`thread_id` text NOT NULL,
	`topic` text NOT NULL,
	`status` text NOT NULL,
	`repository` text NOT NULL,
	`subfolder` text NOT NULL,
	`branch` text NOT NULL,
	`base` text,
	`conflicts` text NOT NULL,
	`created_at` integer NOT NULL
);
--> statement-breakpoint
CREATE UNIQUE INDEX `worktrees_id_unique` ON `worktrees` (`id`);--> statement-breakpoint
CREATE INDEX `worktrees_thread` ON `worktrees` (`thread_id`);--> statement-breakpoint
CREATE INDEX `worktrees_status` ON `worktrees` (`status`);--> statement-breakpoint
CREATE TABLE `allowances` (
	`thread_key` integer PRIMARY KEY NOT NULL,
	`unattended` integer DEFAULT 0 NOT NULL,
	`budget` text,
	FOREIGN KEY (`thread_key`) REFERENCES `threads`(`key`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `debts` (
	`seat_id` text NOT NULL,
	`creditor_id` text NOT NULL,
	`seq` integer NOT NULL,
	PRIMARY KEY(`seat_id`, `creditor_id`, `seq`),
	FOREIGN KEY (`seat_id`) REFERENCES `seats`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE TABLE `seats` (
	`key` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`thread_key` integer NOT NULL,
	`adapter` text NOT NULL,
	`handle` text NOT NULL,
	`workspace` text,
	`remote` integer DEFAULT false NOT NULL,
	`permissions` text NOT NULL,
	`wants_worktree` integer DEFAULT false NOT NULL,
	`worktree` text,
	`role` text,
	`lead` integer DEFAULT false NOT NULL,
	`stopped` integer DEFAULT false NOT NULL,
	`failed` integer DEFAULT false NOT NULL,
	`seen_seq` integer DEFAULT 0 NOT NULL,
	`heard_seq` integer DEFAULT 0 NOT NULL,
	`session_id` text,
	`session_folder` text,
	`session_file` text,
	`briefing` text,
	`chosen` text NOT NULL,
	`reported` text,
	`turns` integer DEFAULT 0 NOT NULL,
	`time_ms` integer DEFAULT 0 NOT NULL,
	`cost` real DEFAULT 0 NOT NULL,
	`currency` text,
	`session_cost` real DEFAULT 0 NOT NULL,
	`removed_at` integer,
	FOREIGN KEY (`thread_key`) REFERENCES `threads`(`key`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `seats_id_unique` ON `seats` (`id`);--> statement-breakpoint
CREATE INDEX `seats_thread` ON `seats` (`thread_key`);--> statement-breakpoint
CREATE INDEX `seats_adapter` ON `seats` (`adapter`);--> statement-breakpoint
CREATE TABLE `tasks` (
	`id` text PRIMARY KEY NOT NULL,
	`thread_key` integer NOT NULL,
	`owner_id` text NOT NULL,
	`seat_id` text NOT NULL,
	`status` text NOT NULL,
	`delivered` integer DEFAULT false NOT NULL,
	`folder` text,
	`result_seq` integer,
	FOREIGN KEY (`thread_key`) REFERENCES `threads`(`key`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`seat_id`) REFERENCES `seats`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE INDEX `tasks_owner` ON `tasks` (`owner_id`);--> statement-breakpoint
CREATE INDEX `tasks_status` ON `tasks` (`status`);--> statement-breakpoint
CREATE TABLE `transcripts` (
	`file` text PRIMARY KEY NOT NULL,
	`thread_key` integer NOT NULL
);
--> statement-breakpoint
CREATE TABLE `turns` (
	`key` integer PRIMARY KEY AUTOINCREMENT NOT NULL,
	`id` text NOT NULL,
	`thread_key` integer NOT NULL,
	`seat_id` text NOT NULL,
	`handle` text NOT NULL,
	`status` text NOT NULL,
	`woken_by` text NOT NULL,
	`seen_seq` integer,
	`up_to` integer NOT NULL,
	`command` text,
	`lowered` integer DEFAULT false NOT NULL,
	`answered` text,
	`place` text,
	`error_kind` text,
	`ignored_lines` integer DEFAULT 0 NOT NULL,
	`tool_calls` integer DEFAULT 0 NOT NULL,
	`message_seq` integer,
	`usage` text,
	`started_at` integer NOT NULL,
	`ended_at` integer,
	`error` text,
	`stderr` text,
	FOREIGN KEY (`thread_key`) REFERENCES `threads`(`key`) ON UPDATE no action ON DELETE cascade,
	FOREIGN KEY (`seat_id`) REFERENCES `seats`(`id`) ON UPDATE no action ON DELETE cascade
);
--> statement-breakpoint
CREATE UNIQUE INDEX `turns_id_unique` ON `turns` (`id`);--> statement-breakpoint
CREATE INDEX `turns_thread` ON `turns` (`thread_key`);--> statement-breakpoint
CREATE INDEX `turns_seat` ON `turns` (`seat_id`);--> statement-breakpoint
CREATE INDEX `turns_running` ON `turns` (`seat_id`) WHERE "turns"."ended_at" is null;--> statement-breakpoint
CREATE TABLE `wakes` (
	`seat_id` text NOT NULL,
	`seq` integer NOT NULL,
	`lowered` integer DEFAULT false NOT NULL,
	PRIMARY KEY(`seat_id`, `seq`),
	FOREIGN KEY (`seat_id`) REFERENCES `seats`(`id`) ON UPDATE no action ON DELETE cascade
);
