-- Run as the owner of the tables, after each "casebook migrate". The role casebook_service must exist.
grant usage on schema public to casebook_service;
grant select, insert, update, delete on all tables in schema public to casebook_service;
grant usage on all sequences in schema public to casebook_service;
revoke insert, update, delete on schema_migrations from casebook_service;
