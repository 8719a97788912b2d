-- Drizzle has no virtual tables. This one keeps no text: src/bus/search-index.ts fills it from `messages`.
CREATE VIRTUAL TABLE `messages_fts` USING fts5(body, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2');
