CREATE TABLE "roundseal_claims" (
    id         bytea       PRIMARY KEY,
    expires_at timestamptz NOT NULL
);
CREATE INDEX roundseal_expiry_48377fd4 ON "roundseal_claims" (expires_at);
INSERT INTO roundseal_claims VALUES ('\x66726f7a656e2d636c61696d', '2200-01-01 00:00:00+00');
