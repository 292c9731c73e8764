-- The team's tables, in format 1. Whoever may use the schema may read them, and may add to them
-- through the functions, which run with their owner's rights.

CREATE TABLE testdeck.format (version integer NOT NULL);
INSERT INTO testdeck.format VALUES (1);

-- Each project's records in the order of their arrival. A record that changes keeps its row, and
-- gets a further one without a body, so that those who have read past it look again.
CREATE TABLE testdeck.records (
    project  text COLLATE "C" NOT NULL,
    position bigint NOT NULL,
    stream   text COLLATE "C" NOT NULL,
    kind     text NOT NULL,
    key      text COLLATE "C" NOT NULL,
    format   integer NOT NULL DEFAULT 1,
    -- A result's place among the others.
    rank     bigint,
    -- The blobs that it names, other than case texts.
    files    text[],
    body     text,
    -- The position of its last change.
    revised  bigint,
    role     text NOT NULL DEFAULT session_user,
    received timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (project, position)
);
CREATE UNIQUE INDEX records_by_key ON testdeck.records (project, key) WHERE body IS NOT NULL;
CREATE INDEX records_by_stream ON testdeck.records (project, stream, position);
CREATE INDEX records_by_file ON testdeck.records USING gin (files) WHERE files IS NOT NULL;

-- Case texts, pages and evidence.
CREATE TABLE testdeck.blobs (
    project text COLLATE "C" NOT NULL,
    hash    text COLLATE "C" NOT NULL,
    content bytea NOT NULL CHECK (hash = encode(sha256(content), 'hex')),
    PRIMARY KEY (project, hash)
);

-- Consoles and agents, until their leases end. Each renews its own, so a crash may lose them.
CREATE UNLOGGED TABLE testdeck.seats (
    project text COLLATE "C" NOT NULL,
    seat    uuid NOT NULL,
    process uuid NOT NULL,
    machine text NOT NULL,
    body    text NOT NULL,
    claim   text,
    claimed timestamptz NOT NULL,
    expires timestamptz NOT NULL,
    PRIMARY KEY (project, seat)
);

GRANT SELECT ON ALL TABLES IN SCHEMA testdeck TO PUBLIC;
GRANT INSERT ON testdeck.blobs TO PUBLIC;

CREATE FUNCTION testdeck.microseconds(moment timestamptz) RETURNS bigint LANGUAGE sql STABLE
AS 'SELECT (extract(epoch FROM moment) * 1000000)::bigint';

-- A server that was restored from an older backup lacks the row, or has another in its place.
CREATE FUNCTION testdeck.still_has(name text, witness bigint, witness_us bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN witness = 0 OR EXISTS (
        SELECT FROM testdeck.records WHERE project = name AND position = witness
            AND testdeck.microseconds(received) = witness_us);
END $$;

-- Adds what is new, and changes what the sender has seen in its present form. Returns the last row
-- and the keys of the changes that it refused, or no row if the sender's witness is gone.
CREATE FUNCTION testdeck.send(
    name text, witness bigint, witness_us bigint, seen bigint, sent_format integer,
    streams text[], kinds text[], keys text[], ranks bigint[], hashes text[], bodies text[],
    are_changes boolean[]
) RETURNS TABLE (head bigint, head_us bigint, refused text[])
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    before bigint;
    added bigint;
    change record;
BEGIN
    -- Positions are taken under a lock that lasts until the commit. They therefore become visible
    -- in order, and a reader's cursor cannot pass one that commits late.
    PERFORM pg_advisory_xact_lock(hashtext('testdeck records'), hashtext(name));
    IF NOT testdeck.still_has(name, witness, witness_us) THEN
        RETURN;
    END IF;
    SELECT coalesce(max(position), 0) INTO before FROM testdeck.records WHERE project = name;

    INSERT INTO testdeck.records (project, position, stream, kind, key, format, rank, files, body)
    SELECT name, before + row_number() OVER (ORDER BY place), stream, kind, key, sent_format, rank,
        string_to_array(files, ' '), body
    FROM unnest(streams, kinds, keys, ranks, hashes, bodies) WITH ORDINALITY
        AS sent (stream, kind, key, rank, files, body, place)
    WHERE (SELECT true FROM testdeck.records AS known
           WHERE project = name AND known.key = sent.key COLLATE "C" AND known.body IS NOT NULL)
        IS NULL;
    GET DIAGNOSTICS added = ROW_COUNT;
    head := before + added;

    refused := '{}';
    FOR change IN
        SELECT known.*, string_to_array(sent.files, ' ') AS new_files, sent.body AS new_body
        FROM unnest(keys, hashes, bodies, are_changes) AS sent (key, files, body, is_change)
        JOIN testdeck.records AS known ON project = name AND known.key = sent.key COLLATE "C"
        WHERE is_change AND known.body IS NOT NULL AND known.body != sent.body
    LOOP
        IF coalesce(change.revised, change.position) > seen THEN
            refused := refused || change.key;
            CONTINUE;
        END IF;
        head := head + 1;
        UPDATE testdeck.records
        SET body = change.new_body, files = change.new_files, format = sent_format, revised = head
        WHERE project = name AND position = change.position;
        INSERT INTO testdeck.records (project, position, stream, kind, key, format)
        VALUES (name, head, change.stream, change.kind, change.key, sent_format);
        DELETE FROM testdeck.blobs WHERE project = name AND hash = ANY (change.files)
            AND NOT EXISTS (SELECT FROM testdeck.records WHERE project = name
                                AND files IS NOT NULL AND files @> ARRAY[hash COLLATE "default"]);
    END LOOP;

    IF head > before THEN
        PERFORM pg_notify('testdeck_records', name);
    END IF;
    SELECT testdeck.microseconds(received) INTO head_us
    FROM testdeck.records WHERE project = name AND position = head;
    RETURN NEXT;
END $$;

-- Replaces the seats of one process, and renews their leases. A claim keeps the time at which it
-- was first made, and the lock puts those times in the order in which others come to see them.
CREATE FUNCTION testdeck.attend(
    name text, own_process uuid, own_machine text, lease_seconds integer,
    ids uuid[], claims text[], bodies text[]
) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    is_news boolean;
BEGIN
    PERFORM set_config('synchronous_commit', 'off', true);
    PERFORM pg_advisory_xact_lock(hashtext('testdeck seats'), hashtext(name));
    DELETE FROM testdeck.seats WHERE project = name
        AND (expires < clock_timestamp() OR (process = own_process AND seat != ALL (ids)));
    is_news := FOUND OR EXISTS (
        SELECT unnest(bodies) EXCEPT SELECT body FROM testdeck.seats WHERE project = name);

    INSERT INTO testdeck.seats AS known
    SELECT name, seat, own_process, own_machine, body, claim, clock_timestamp(),
        clock_timestamp() + make_interval(secs => lease_seconds)
    FROM unnest(ids, claims, bodies) AS sent (seat, claim, body)
    ON CONFLICT (project, seat) DO UPDATE
    SET process = own_process, body = excluded.body, claim = excluded.claim,
        expires = excluded.expires,
        claimed = CASE WHEN known.claim = excluded.claim THEN known.claimed ELSE excluded.claimed END;

    IF is_news THEN
        PERFORM pg_notify('testdeck_seats', name);
    END IF;
END $$;
