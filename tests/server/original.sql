-- The original's four tables, as far as an import can tell them apart.
CREATE TABLE agent_info (
    id bigint unsigned AUTO_INCREMENT PRIMARY KEY, agent_id varchar(255) NOT NULL UNIQUE,
    user_id bigint unsigned NOT NULL DEFAULT 1, name varchar(255) NOT NULL, details varchar(512) NOT NULL,
    configs text, status int DEFAULT 0,
    created timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP, updated timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP
) COLLATE utf8mb4_bin;
CREATE TABLE session_info (
    id bigint unsigned AUTO_INCREMENT PRIMARY KEY, session_id varchar(127) NOT NULL UNIQUE,
    user_id bigint unsigned NOT NULL DEFAULT 1, session_name varchar(4000), status int DEFAULT 0,
    created timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP, updated timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP,
    agent_id varchar(10) NOT NULL DEFAULT '001'
) COLLATE utf8mb4_bin;
CREATE TABLE chat_info (
    id bigint unsigned AUTO_INCREMENT PRIMARY KEY, session_id varchar(127) NOT NULL, chat_id varchar(127) NOT NULL UNIQUE,
    user_id bigint unsigned NOT NULL DEFAULT 1, question text, answer mediumtext, status int DEFAULT 0,
    updated timestamp NULL, created timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP, INDEX (session_id, chat_id)
) COLLATE utf8mb4_bin;
CREATE TABLE chat_his_info (
    id bigint unsigned AUTO_INCREMENT PRIMARY KEY, session_id varchar(127) NOT NULL, chat_id varchar(127) NOT NULL,
    chat_his_id varchar(127) NOT NULL UNIQUE,
    user_id bigint unsigned NOT NULL DEFAULT 1, question text, answer mediumtext, status int DEFAULT 0,
    updated timestamp NULL, created timestamp NOT NULL DEFAULT CURRENT_TIMESTAMP, INDEX (session_id, chat_id)
) COLLATE utf8mb4_bin
