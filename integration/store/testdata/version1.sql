-- pg_dump --inserts of tables that release d4dc31a wrote. migrate_test.go lists the deliveries.
CREATE TABLE public.eventcontract_inbox (
    consumer text NOT NULL,
    delivery_key bytea,
    business_key bytea,
    handled_at bigint NOT NULL
);
CREATE TABLE public.eventcontract_quarantine (
    id bigint NOT NULL,
    consumer text NOT NULL,
    digest bytea NOT NULL,
    rejected_at bigint NOT NULL,
    stage text NOT NULL,
    violations text NOT NULL,
    event_id text NOT NULL,
    event_source text NOT NULL,
    event_type text NOT NULL,
    received_at bigint NOT NULL,
    transport text NOT NULL,
    body bytea
);
ALTER TABLE public.eventcontract_quarantine ALTER COLUMN id ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME public.eventcontract_quarantine_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);
CREATE TABLE public.eventcontract_version (
    version integer NOT NULL
);
INSERT INTO public.eventcontract_inbox VALUES ('crm', '\x72c465b627e6c6349ec06cfb5cdc959158ae1a938758921181599927278b6a19', '\x09bcb517f05225b89992cd614d5a1da5c66df4c844348aaa20ce1016bbaa6805', 1798898011558600);
INSERT INTO public.eventcontract_inbox VALUES ('crm', '\x237f391cf62315dbc86c22597062671e8b955c5b3c2c0e35ba7e7a62c4e97be6', '\x76d5abf1d7d9284614d43df8356370ac643957656268a9c241deb0f88ce53dc6', 1798898011561660);
INSERT INTO public.eventcontract_inbox VALUES ('crm', NULL, '\xa07d3d7ffce48bf41c4598d63989073e262ff21c6be356d0d2c860eb161e8881', 1798898011562102);
INSERT INTO public.eventcontract_inbox VALUES ('crm', '\x3e7a0bdba4450db10651a298102ac961c591440fe74a80b40074c8dbf7242f21', '\x47d0e4276e363f7ef9c537418b4468f785c9b0f1510713b4b54669aae055abe7', 1798898011562839);
INSERT INTO public.eventcontract_quarantine OVERRIDING SYSTEM VALUE VALUES (1, 'crm', '\xc40ca8315996084772600d9e74e6c000a93c5df9e596ccd754947d3b39aa2054', 1798898011563178, 'routing', '[{"pointer":"/type","rule":"unknown-type","detail":"has no handler"}]', 'evt_2001', 'https://example.com/erp', 'com.example.invoice.approved.v2', 1773740486000000, 'sender=&tenant=', '\x7b227370656376657273696f6e223a22312e30222c226964223a226576745f32303031222c22736f75726365223a2268747470733a2f2f6578616d706c652e636f6d2f657270222c2274797065223a22636f6d2e6578616d706c652e696e766f6963652e617070726f7665642e7632222c2274696d65223a22323032362d30332d31375431343a33303a30305a222c2264617461223a7b22696e766f6963654964223a22696e765f31222c2273657175656e6365223a312c22617070726f76616c537461747573223a22617070726f766564222c22616d6f756e74223a3130307d7d');
INSERT INTO public.eventcontract_quarantine OVERRIDING SYSTEM VALUE VALUES (2, 'crm', '\x3c2076a85731178473e8ab4c3aa54afd14acabaaa1f6cc24d4c6041f415509c1', 1798898011564732, 'handler', '[{"pointer":"","rule":"permanent","detail":"the handler cannot ever take this event"}]', '00000000-0000-4000-8000-000000000013', 'https://api.sandbox.example/screener', 'com.auditdata.listo.screening.completed.v1', 1773740486000000, 'sender=listo&tenant=clinic+7', '\x7b227370656376657273696f6e223a22312e30222c226964223a2230303030303030302d303030302d343030302d383030302d303030303030303030303133222c22736f75726365223a2268747470733a2f2f6170692e73616e64626f782e6578616d706c652f73637265656e6572222c2274797065223a22636f6d2e6175646974646174612e6c6973746f2e73637265656e696e672e636f6d706c657465642e7631222c2274696d65223a22323032362d30332d31375430393a34313a32365a222c2264617461636f6e74656e7474797065223a226170706c69636174696f6e2f6a736f6e222c2264617461223a7b226964223a31332c2270617469656e74223a22496e677269642d536f72656e73656e227d7d');
INSERT INTO public.eventcontract_quarantine OVERRIDING SYSTEM VALUE VALUES (3, 'crm', '\x0406f32841d14614d9f1264682557a94f99a5eddb862408ac1a6d844b401688b', 1798898011568655, 'handler', '[{"pointer":"","rule":"permanent","detail":"the handler cannot ever take this event"}]', 'bc5d13e4-14bc-4027-87b2-bb92b2933136', 'https://api.sandbox.example/screener', 'com.auditdata.listo.screening.completed.v1', 1773740486000000, 'bare.source=https%3A%2F%2Fapi.sandbox.example%2Fscreener&bare.type=com.auditdata.listo.screening.completed.v1&sender=&tenant=', '\x7b226964223a31342c2270617469656e74223a22496e677269642d536f72656e73656e227d');
INSERT INTO public.eventcontract_quarantine OVERRIDING SYSTEM VALUE VALUES (4, 'crm', '\xffda4515bab0316b0fd8b674399807862a3ed6e379267cb182e6f8b28548b701', 1798898011569619, 'handler', '[{"pointer":"","rule":"permanent","detail":"the handler cannot ever take this event"}]', '00000000-0000-4000-8000-000000000015', 'https://api.sandbox.example/screener', 'com.auditdata.listo.screening.completed.v1', 1773740486000000, 'attribute.datacontenttype=application%2Fjson&attribute.id=00000000-0000-4000-8000-000000000015&attribute.source=https%3A%2F%2Fapi.sandbox.example%2Fscreener&attribute.specversion=1.0&attribute.time=2026-03-17T09%3A41%3A26Z&attribute.type=com.auditdata.listo.screening.completed.v1&sender=&tenant=', '\x7b226964223a31352c2270617469656e74223a22496e677269642d536f72656e73656e227d');
INSERT INTO public.eventcontract_quarantine OVERRIDING SYSTEM VALUE VALUES (5, 'crm', '\xc2feb4cb4f17cdc1e3ece9a3cb97e579cf4fe8581b00d157cbde18690186d50b', 1798898011570036, 'syntax', '[{"pointer":"","rule":"utf8","detail":"the text is UTF-16 or UTF-32, and must be UTF-8"}]', '', '', '', 1773740486000000, 'sender=&tenant=', '\x00ff');
INSERT INTO public.eventcontract_version VALUES (1);
SELECT pg_catalog.setval('public.eventcontract_quarantine_id_seq', 5, true);
ALTER TABLE ONLY public.eventcontract_inbox
    ADD CONSTRAINT eventcontract_inbox_business_key_key UNIQUE (business_key);
ALTER TABLE ONLY public.eventcontract_inbox
    ADD CONSTRAINT eventcontract_inbox_delivery_key_key UNIQUE (delivery_key);
ALTER TABLE ONLY public.eventcontract_quarantine
    ADD CONSTRAINT eventcontract_quarantine_consumer_digest_key UNIQUE (consumer, digest);
ALTER TABLE ONLY public.eventcontract_quarantine
    ADD CONSTRAINT eventcontract_quarantine_pkey PRIMARY KEY (id);
CREATE INDEX eventcontract_inbox_age ON public.eventcontract_inbox USING btree (consumer, handled_at);
CREATE INDEX eventcontract_quarantine_order ON public.eventcontract_quarantine USING btree (consumer, id);
