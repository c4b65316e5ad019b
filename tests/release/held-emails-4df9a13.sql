BEGIN TRANSACTION;
CREATE TABLE runs (id TEXT PRIMARY KEY, revision INTEGER, run TEXT);
INSERT INTO "runs" VALUES('5f2aa5',1,'{"version": 1, "max_turns": 6, "history": ["Task: Send an email for a specialist"], "status": "paused", "turns": 1, "trace": [], "pending": ["act", "send_email", "From support, about: Email me"], "answer": null}');
INSERT INTO "runs" VALUES('d7544c',1,'{"version": 1, "max_turns": 6, "history": ["Task: Send an email for a specialist"], "status": "paused", "turns": 1, "trace": [], "pending": ["act", "send_email", "From support, about: Email Zo\u00eb again"], "answer": null}');
INSERT INTO "runs" VALUES('c221e0',4,'{"version": 1, "max_turns": 6, "history": ["Task: Send an email for a specialist", "send_email: Email sent: From support, about: Email me once more"], "status": "answered", "turns": 2, "trace": [["ran", "send_email"], ["answer", ""]], "pending": null, "answer": ""}');
COMMIT;
