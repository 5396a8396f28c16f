openapi: 3.0.3
info:
  title: jetbus
  version: "1"
  description: |
    The admin API of a jetbus broker. Any node answers for any namespace.

    A name is one percent-encoded segment of a path, so a slash in it is `%2F`. The names `.` and `..` are written
    `$.` and `$..`, as is any run of `$` before one or two dots with one more `$`.
    A body is UTF-8 JSON with `Content-Type: application/json`. An unknown or repeated key or parameter is refused.
servers:
  - url: /api/v1
security: [{basic: []}, {sas: []}, {}]
tags:
  - {name: broker, description: A namespace as a whole}
  - {name: queues}
  - {name: topics}
  - {name: subscriptions}
  - {name: rules}
  - {name: dev, description: "Only with `serve --dev`, and for all namespaces. Otherwise 404"}

components:
  securitySchemes:
    basic:
      type: http
      scheme: basic
      description: A user and password. Over TLS a client certificate does too, and a broker without users needs nothing.
    sas: {type: apiKey, in: header, name: Authorization, description: "`SharedAccessSignature sr=…&sig=…&se=…&skn=…`"}

  parameters:
    namespace: {name: namespace, in: query, schema: {type: string, default: default}, description: An unknown one is 404}
    queue: {name: queue, in: path, required: true, schema: {type: string}}
    topic: {name: topic, in: path, required: true, schema: {type: string}}
    subscription: {name: subscription, in: path, required: true, schema: {type: string}}
    rule: {name: rule, in: path, required: true, schema: {type: string}, description: Case does not count}
    search: {name: search, in: query, schema: {type: string}, description: "A part of the name, in any case"}
    skip: {name: skip, in: query, schema: {type: integer, minimum: 0, default: 0}}
    top: {name: top, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    from: {name: from, in: query, schema: {$ref: "#/components/schemas/Sequence"}, description: The first sequence number to look at}
    count: {name: count, in: query, schema: {type: integer, minimum: 1, maximum: 250, default: 50}}
    selector: {name: selector, in: query, schema: {type: string}, description: A JMS selector}
    max-body: {name: max-body, in: query, schema: {type: string, default: 64KiB}, description: The size at which each body is cut}
    dry-run: {name: dry-run, in: query, schema: {type: boolean, default: false}, description: "Checks and answers, but changes nothing"}

  requestBodies:
    NewEntity:
      required: true
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [name]
            properties:
              name: {type: string}
              settings: {$ref: "#/components/schemas/Settings"}
    Update:
      required: true
      description: The settings to change. `null` unsets one, and the others stay.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            properties:
              settings: {$ref: "#/components/schemas/Settings"}
    Rule: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}}
    Outgoing: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Outgoing"}}}}
    Selection: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Selection"}}}}

  responses:
    Refusal:
      description: |
        400 a mistake in the request; 401 no login or a bad one; 403 a right is lacking, or a web page of another origin asks;
        404; 405; 409 it exists, is in use, disabled or full; 413; 415; 429 logins are slowed; 503 try again.
        After `timed-out`, or a 503 that says so, a change may still take effect.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Done: {description: It is done and stored}
    Sent:
      description: The message is stored, or for an express entity accepted
      headers:
        Jetbus-Duplicate: {schema: {type: boolean}, description: Set if duplicate detection left the message out}
    Entity: {description: The entity as it is now, content: {application/json: {schema: {$ref: "#/components/schemas/Entity"}}}}
    Rule: {description: The rule, content: {application/json: {schema: {$ref: "#/components/schemas/Rule"}}}}
    Entities:
      description: In the order of their names
      content:
        application/json:
          schema:
            <<: &page {type: object, additionalProperties: false, required: [items, more]}
            properties:
              items: {type: array, items: {$ref: "#/components/schemas/Entity"}}
              more: &more {type: boolean, description: The list goes on after these}
    Consumers:
      description: The oldest first
      content:
        application/json:
          schema:
            <<: *page
            properties:
              items: {type: array, items: {$ref: "#/components/schemas/Consumer"}}
              more: *more
    Messages:
      description: |
        In the order of their sequence numbers, as a consumer would get them. Nothing is changed or locked.
        A page ends after about a second or 16 MiB, so it can be short or empty and yet have `next`.
      content:
        application/json:
          schema:
            type: object
            additionalProperties: false
            required: [items]
            properties:
              items: {type: array, items: {$ref: "#/components/schemas/Message"}}
              next: {type: integer, description: "The `from` of the next page, unless the end was reached"}
    Progress:
      description: What was done in about a second. While there is a `cursor`, repeat the request with it.
      content: {application/json: {schema: {$ref: "#/components/schemas/Progress"}}}

  schemas:
    Error:
      type: object
      additionalProperties: false
      required: [code, message]
      properties:
        code:
          type: string
          enum: [invalid, not-allowed, not-implemented, unauthorized, forbidden, not-found, method-not-allowed, exists, in-use, disabled,
            limit-exceeded, too-large, unsupported-media-type, slowed, internal, unavailable, timed-out]
        message: {type: string}
        path: {type: array, items: {type: string}, description: The keys that lead to the mistake}
    Time: {type: string, format: date-time}
    Sequence: {type: integer, minimum: 0, description: "A message's number in its queue, of up to 64 bits"}
    Kind: {type: string, enum: [queue, topic, subscription]}
    Settings:
      type: object
      description: The keys and values of the configuration file. `/settings` lists them.
      additionalProperties: {nullable: true}
      example: {lock-duration: 30s, max-deliveries: 5, max-size: 64MiB}
    Counters:
      type: object
      description: Messages since the node began to serve the namespace. Two readings give a rate.
      additionalProperties: false
      required: [enqueued, delivered, completed, redelivered, deadLettered, expired]
      properties:
        enqueued: {type: integer, description: "For a topic, what was published to it"}
        delivered: {type: integer, description: "For a topic, the copies that subscriptions got"}
        completed: {type: integer}
        redelivered: {type: integer}
        deadLettered: {type: integer}
        expired: {type: integer}
    Entity:
      type: object
      additionalProperties: false
      required: [kind, name, settings, effective, created, updated, accessed, ready, locked, deferred, scheduled, deadLetters, bytes,
        consumers, subscriptions, counters]
      properties:
        kind: {$ref: "#/components/schemas/Kind"}
        name: {type: string}
        topic: {type: string, description: A subscription's}
        settings: {$ref: "#/components/schemas/Settings"}
        effective: {type: object, description: Its own settings and those that it inherits}
        created: {$ref: "#/components/schemas/Time"}
        updated: {$ref: "#/components/schemas/Time"}
        accessed: {$ref: "#/components/schemas/Time"}
        <<: &depth
          ready: {type: integer}
          locked: {type: integer}
          deferred: {type: integer}
          scheduled: {type: integer, description: "Not due yet, or waiting out a redelivery delay"}
          deadLetters: {type: integer}
          bytes: {type: integer}
        oldest: {type: string, format: date-time, description: When the oldest message arrived or its delivery delay ended}
        consumers: {type: integer, description: "For a topic, its non-durable subscribers"}
        subscriptions: {type: integer}
        counters: {$ref: "#/components/schemas/Counters"}
        notices: {type: array, items: {type: string}, description: Why messages may be stuck. A list leaves them out}
    Status:
      type: object
      additionalProperties: false
      required: [version, namespace, namespaces, dev, started, now, queues, topics, subscriptions, connections, consumers,
        ready, locked, deferred, scheduled, deadLetters, bytes, counters, waitingProducers, diskUsed, diskLimit, diskCapacity]
      properties:
        version: {type: string}
        node: {type: string, description: The `--node` of the namespace's owner}
        namespace: {type: string}
        namespaces: {type: array, items: {type: string}}
        user: {type: string, description: Who asked}
        dev: {type: boolean}
        started: {type: string, format: date-time, description: When the counters began}
        now: {$ref: "#/components/schemas/Time"}
        queues: {type: integer}
        topics: {type: integer}
        subscriptions: {type: integer}
        connections: {type: integer}
        consumers: {type: integer}
        <<: *depth
        counters: {$ref: "#/components/schemas/Counters"}
        waitingProducers: {type: integer, description: "Those that a full destination has stopped, or that are slowed"}
        diskUsed: {type: integer, description: The journal's bytes}
        diskLimit: {type: integer, description: The bytes at which sends are refused}
        diskCapacity: {type: integer}
    Connection:
      type: object
      additionalProperties: false
      required: [id, protocol, remote, producers, consumers, locks, transactions]
      properties:
        id: {type: integer}
        protocol: {type: string, description: Empty for a connection of the broker's own}
        remote: {type: string}
        user: {type: string}
        clientId: {type: string}
        opened: {$ref: "#/components/schemas/Time"}
        producers: {type: integer}
        consumers: {type: integer}
        locks: {type: integer}
        transactions: {type: integer}
    Consumer:
      type: object
      additionalProperties: false
      required: [connection, kind, address, temporary, ready, mode, credit, held, locks]
      properties:
        connection: {$ref: "#/components/schemas/Connection"}
        kind: {$ref: "#/components/schemas/Kind"}
        address: {type: string, description: "What it reads: for a non-durable subscription, the topic or pattern"}
        temporary: {type: boolean, description: A temporary queue or a non-durable subscription}
        ready: {type: integer, description: The messages that wait in what it reads}
        mode: {type: string, enum: [peek-lock, receive-and-delete, browse]}
        selector: {type: string}
        session: {type: string}
        credit: {type: integer}
        held: {type: integer, description: How many locks it has}
        locks:
          type: array
          description: The oldest 20
          items:
            type: object
            additionalProperties: false
            required: [sequence]
            properties:
              sequence: {$ref: "#/components/schemas/Sequence"}
              since: {$ref: "#/components/schemas/Time"}
              until: {type: string, format: date-time, description: Absent for a lock that lasts as long as its link}
    Values:
      type: object
      description: >-
        Each is a string, a number, a boolean, or an object of one key that gives the type:
        `int`, `long`, `double`, `date`, `duration` or `uuid`.
      example: {color: red, quantity: {int: 4}}
    Rule:
      type: object
      description: It has `sql` or `correlation`. With neither it matches every message.
      additionalProperties: false
      properties:
        name: {type: string, description: Left out where a key or the path gives it}
        sql: {type: string, example: color = 'red'}
        parameters: {$ref: "#/components/schemas/Values"}
        correlation:
          type: object
          additionalProperties: false
          properties:
            correlation-id: {type: string}
            message-id: {type: string}
            to: {type: string}
            reply-to: {type: string}
            label: {type: string}
            session-id: {type: string}
            reply-to-session-id: {type: string}
            content-type: {type: string}
            properties: {$ref: "#/components/schemas/Values"}
        action: {type: string, example: SET region = 'west'}
        action-parameters: {$ref: "#/components/schemas/Values"}
    Rules:
      type: object
      description: By name. Without them a subscription has the rule `$Default`, which matches every message.
      additionalProperties: {$ref: "#/components/schemas/Rule"}
    Outgoing:
      type: object
      description: A persistent JMS message, with at most one of `text`, `bytes` and `value`
      additionalProperties: false
      properties:
        <<: &content
          messageId: {type: string, description: "As its sender wrote it. One that is no string has a prefix, such as `ID:AMQP_UUID:`"}
          correlationId: {type: string}
          to: {type: string}
          replyTo: {type: string, description: "A name, `/queue/NAME` or `/topic/NAME`"}
          type: {type: string, description: "JMSType, which Service Bus calls subject or label"}
          contentType: {type: string}
          groupId: {type: string, description: "JMSXGroupID, which Service Bus calls session id"}
          priority: {type: integer, minimum: 0, maximum: 9}
          properties:
            type: object
            description: >-
              Strings, numbers and booleans. A whole number is an int, or a long if it needs one; a number with a point or an
              exponent is a double. A peek shows a timestamp in milliseconds, a binary in base64 and a UUID as text.
          text: {type: string}
          bytes: {type: string, format: byte}
          value: {description: An object is a map message and an array a stream message. A peek shows other AMQP values here too}
        ttl: {type: string, example: 30s, description: "The time to live, from the message's arrival"}
        delay: {type: string, example: PT5M}
    Message:
      type: object
      additionalProperties: false
      required: [sequence, state, enqueued, deliveryCount, size, bodyType]
      properties:
        sequence: {$ref: "#/components/schemas/Sequence"}
        state: {type: string, enum: [ready, locked, deferred, scheduled]}
        enqueued: {$ref: "#/components/schemas/Time"}
        due: {type: string, format: date-time, description: A scheduled message's}
        expires: {$ref: "#/components/schemas/Time"}
        deliveryCount: {type: integer, description: 0 for a message that no consumer has had}
        size: {type: integer, description: The bytes of the whole message}
        bodyType: {type: string, enum: [none, text, bytes, map, stream, object]}
        <<: *content
        truncated: {type: boolean, description: "The body is cut at `max-body`. Of a `value`, `text` then has the start"}
    Selection:
      type: object
      description: "`{}` is all messages. Those that arrive after the first request are left alone."
      additionalProperties: false
      properties:
        selector: {type: string, description: A JMS selector}
        sequences: {type: array, minItems: 1, maxItems: 100000, items: {$ref: "#/components/schemas/Sequence"}}
        reason: {type: string, description: The `DeadLetterReason` of messages that are dead-lettered}
        cursor: {type: string, description: That of the last answer}
    Progress:
      type: object
      additionalProperties: false
      required: [count, skipped, refused]
      properties:
        count: {type: integer}
        skipped: {type: integer, description: "Selected, but held by a consumer"}
        refused: {type: integer, description: Dead letters that cannot be resubmitted}
        refusal: {type: string, description: "Why, for the first of those"}
        cursor: {type: string}
    Verdict:
      type: object
      additionalProperties: false
      required: [subscription, copies, reasons]
      properties:
        subscription: {type: string}
        copies:
          type: array
          items:
            type: object
            additionalProperties: false
            required: [rule, properties]
            properties:
              rule: {type: string, description: Empty for a subscription without rules}
              properties: {type: object, description: After the rule's action}
        reasons: {type: array, items: {type: string}, description: "Why it would get no copy or a dead letter, and where it would forward"}
    Definitions:
      type: object
      description: The keys of the configuration file. Settings stand directly below each name.
      additionalProperties: false
      properties:
        queues: {type: object, additionalProperties: {$ref: "#/components/schemas/Settings"}}
        patterns: {type: object, additionalProperties: {$ref: "#/components/schemas/Settings"}}
        topics:
          type: object
          additionalProperties:
            type: object
            properties:
              subscriptions:
                type: object
                additionalProperties:
                  type: object
                  properties:
                    rules: {$ref: "#/components/schemas/Rules"}
    Change:
      type: object
      additionalProperties: false
      required: [action, kind, name]
      properties:
        action: {type: string, enum: [create, update, delete, keep], description: "`keep` is a rule that stays though it is not listed"}
        kind: {type: string, enum: [queue, topic, subscription, rule, pattern]}
        name: {type: string}
        topic: {type: string}
        subscription: {type: string}
        before: {type: object, description: The keys that differ}
        after: {type: object}
        messages: {type: integer, description: Those that a deletion drops}
    Restored:
      type: object
      additionalProperties: false
      required: [namespace, taken, version, queues, topics, subscriptions, messages]
      properties:
        namespace: {type: string}
        taken: {$ref: "#/components/schemas/Time"}
        version: {type: string}
        queues: {type: integer}
        topics: {type: integer}
        subscriptions: {type: integer}
        messages: {type: integer, description: "One for each queue and subscription that has it, dead letters too"}

paths:
  /openapi.json:
    parameters: &inNamespace
      - &namespace {$ref: "#/components/parameters/namespace"}
    get:
      operationId: getDescription
      tags: [broker]
      summary: This description
      responses:
        "200": {description: OpenAPI 3.0, content: {application/json: {schema: {type: object}}}}
        default: &refusal {$ref: "#/components/responses/Refusal"}
  /status:
    parameters: *inNamespace
    get:
      operationId: getStatus
      tags: [broker]
      summary: The namespace's totals
      responses:
        "200": {description: The totals, content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}}
        default: *refusal
  /settings:
    parameters: *inNamespace
    get:
      operationId: listSettings
      tags: [broker]
      summary: The settings that entities can have
      responses:
        "200":
          description: All of them
          content:
            application/json:
              schema:
                <<: *page
                properties:
                  items:
                    type: array
                    items:
                      type: object
                      additionalProperties: false
                      required: [key, type, places, help]
                      properties:
                        key: {type: string}
                        type: {type: string, enum: [duration, size, integer, number, switch, name, choice]}
                        places: {type: array, items: {$ref: "#/components/schemas/Kind"}}
                        help: {type: string}
                        choices: {type: array, items: {type: string}}
                  more: *more
        default: *refusal
  /connections:
    parameters: *inNamespace
    get:
      operationId: listConnections
      tags: [broker]
      summary: The clients' connections
      parameters: &paging
        - &skip {$ref: "#/components/parameters/skip"}
        - &top {$ref: "#/components/parameters/top"}
      responses:
        "200":
          description: The oldest first
          content:
            application/json:
              schema:
                <<: *page
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Connection"}}
                  more: *more
        default: *refusal
  /connections/{id}:
    parameters: [*namespace, {name: id, in: path, required: true, schema: {type: integer}}]
    delete:
      operationId: closeConnection
      tags: [broker]
      summary: Hang up on a client. What it held is delivered again
      responses: &done {"204": {$ref: "#/components/responses/Done"}, default: *refusal}
  /consumers:
    parameters: *inNamespace
    get:
      operationId: listConsumers
      tags: [broker]
      summary: All consumers and their locks, those of temporary queues too
      parameters: *paging
      responses: &consumers {"200": {$ref: "#/components/responses/Consumers"}, default: *refusal}
  /definitions:
    parameters: *inNamespace
    get:
      operationId: exportDefinitions
      tags: [broker]
      summary: All entities, rules and patterns
      responses:
        "200": {description: The definitions, content: {application/json: {schema: {$ref: "#/components/schemas/Definitions"}}}}
        default: *refusal
    post:
      operationId: applyDefinitions
      tags: [broker]
      summary: Make the namespace agree with definitions, all at once or not at all
      parameters:
        - &dryRun {$ref: "#/components/parameters/dry-run"}
        - {name: prune, in: query, schema: {type: boolean, default: false}, description: "Deletes what is not listed, with its messages"}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Definitions"}}}}
      responses:
        "200":
          description: All of the differences
          content:
            application/json:
              schema:
                <<: *page
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Change"}}
                  more: *more
        default: *refusal
  /backup:
    parameters: *inNamespace
    get:
      operationId: backup
      tags: [broker]
      summary: The namespace at one instant, with its messages
      responses:
        "200":
          description: A stream of any size. A failure on the way breaks the connection
          content: &stream {application/octet-stream: {schema: {type: string, format: binary}}}
        default: *refusal
  /restore:
    parameters: *inNamespace
    post:
      operationId: restore
      tags: [broker]
      summary: Put a backup in the namespace's place
      parameters:
        - *dryRun
        - {name: replace, in: query, schema: {type: boolean, default: false}, description: Needed unless the namespace is empty}
      requestBody: {required: true, content: *stream}
      responses:
        "200": {description: What the backup has, content: {application/json: {schema: {$ref: "#/components/schemas/Restored"}}}}
        default: *refusal
  /dev/reset:
    parameters: *inNamespace
    post:
      operationId: reset
      tags: [dev]
      summary: Return to the configured entities, with no messages
      responses: *done
  /dev/advance:
    parameters: *inNamespace
    post:
      operationId: advance
      tags: [dev]
      summary: Have time pass at once for schedules, expiries and locks
      requestBody:
        required: true
        content:
          application/json:
            schema: {type: object, additionalProperties: false, required: [by], properties: {by: {type: string, example: 10m}}}
      responses:
        "200":
          description: What fell due has taken effect
          content:
            application/json:
              schema: {type: object, additionalProperties: false, required: [now], properties: {now: {$ref: "#/components/schemas/Time"}}}
        default: *refusal

  /queues:
    parameters: *inNamespace
    get:
      operationId: listQueues
      tags: [queues]
      summary: List queues
      parameters: &listing [{$ref: "#/components/parameters/search"}, *skip, *top]
      responses: &entities {"200": {$ref: "#/components/responses/Entities"}, default: *refusal}
    post:
      operationId: createQueue
      tags: [queues]
      summary: Create a queue
      requestBody: &newEntity {$ref: "#/components/requestBodies/NewEntity"}
      responses: &created {"201": {$ref: "#/components/responses/Entity"}, default: *refusal}
  /queues/{queue}:
    parameters: &ofQueue [*namespace, {$ref: "#/components/parameters/queue"}]
    get:
      <<: &show
        summary: Its settings, its counts, and why messages may be stuck
        responses: &entity {"200": {$ref: "#/components/responses/Entity"}, default: *refusal}
      operationId: getQueue
      tags: [queues]
    patch:
      <<: &update
        summary: Change some of its settings
        requestBody: {$ref: "#/components/requestBodies/Update"}
        responses: *entity
      operationId: updateQueue
      tags: [queues]
    delete:
      <<: &delete {summary: Delete it with all that it holds, responses: *done}
      operationId: deleteQueue
      tags: [queues]
  /queues/{queue}/consumers:
    parameters: *ofQueue
    get:
      <<: &listConsumers {summary: Its consumers and their locks, parameters: *paging, responses: *consumers}
      operationId: listQueueConsumers
      tags: [queues]
  /queues/{queue}/messages:
    parameters: *ofQueue
    get:
      <<: &peek
        summary: Peek at messages
        parameters: &peeking
          - $ref: "#/components/parameters/from"
          - $ref: "#/components/parameters/count"
          - $ref: "#/components/parameters/selector"
          - $ref: "#/components/parameters/max-body"
        responses: &messages {"200": {$ref: "#/components/responses/Messages"}, default: *refusal}
      operationId: peekQueue
      tags: [queues]
    post:
      <<: &send
        summary: Send a message. This creates no entity, and a full one is 409
        requestBody: &outgoing {$ref: "#/components/requestBodies/Outgoing"}
        responses: {"204": {$ref: "#/components/responses/Sent"}, default: *refusal}
      operationId: sendToQueue
      tags: [queues]
  /queues/{queue}/messages/purge:
    parameters: *ofQueue
    post:
      <<: &purge
        summary: Remove messages
        requestBody: &selection {$ref: "#/components/requestBodies/Selection"}
        responses: &progress {"200": {$ref: "#/components/responses/Progress"}, default: *refusal}
      operationId: purgeQueue
      tags: [queues]
  /queues/{queue}/messages/dead-letter:
    parameters: *ofQueue
    post:
      <<: &deadLetter {summary: Dead-letter messages, requestBody: *selection, responses: *progress}
      operationId: deadLetterInQueue
      tags: [queues]
  /queues/{queue}/messages/resubmit:
    parameters: *ofQueue
    post:
      <<: &sendBack
        summary: Return the dead letters that were forwarded here to their sources
        requestBody: *selection
        responses: *progress
      operationId: resubmitForwardedInQueue
      tags: [queues]
  /queues/{queue}/dead-letters:
    parameters: *ofQueue
    get:
      <<: &peekDead {summary: Peek at dead letters, parameters: *peeking, responses: *messages}
      operationId: peekQueueDeadLetters
      tags: [queues]
  /queues/{queue}/dead-letters/purge:
    parameters: *ofQueue
    post:
      <<: &purgeDead {summary: Remove dead letters, requestBody: *selection, responses: *progress}
      operationId: purgeQueueDeadLetters
      tags: [queues]
  /queues/{queue}/dead-letters/resubmit:
    parameters: *ofQueue
    post:
      <<: &resubmit
        summary: Return dead letters to it alone, with their counts reset and past duplicate detection
        requestBody: *selection
        responses: *progress
      operationId: resubmitQueueDeadLetters
      tags: [queues]

  /topics:
    parameters: *inNamespace
    get: {operationId: listTopics, tags: [topics], summary: List topics, parameters: *listing, responses: *entities}
    post: {operationId: createTopic, tags: [topics], summary: Create a topic, requestBody: *newEntity, responses: *created}
  /topics/{topic}:
    parameters: &ofTopic
      - *namespace
      - &topic {$ref: "#/components/parameters/topic"}
    get: {<<: *show, operationId: getTopic, tags: [topics]}
    patch: {<<: *update, operationId: updateTopic, tags: [topics]}
    delete: {<<: *delete, operationId: deleteTopic, tags: [topics]}
  /topics/{topic}/consumers:
    parameters: *ofTopic
    get: {operationId: listTopicConsumers, tags: [topics], summary: Its non-durable subscribers, parameters: *paging, responses: *consumers}
  /topics/{topic}/messages:
    parameters: *ofTopic
    get: {operationId: peekTopic, tags: [topics], summary: Peek at what Service Bus clients have scheduled, parameters: *peeking, responses: *messages}
    post: {<<: *send, operationId: sendToTopic, tags: [topics]}
  /topics/{topic}/messages/purge:
    parameters: *ofTopic
    post:
      operationId: purgeTopic
      tags: [topics]
      summary: Remove messages from its schedule and all of its durable subscriptions
      requestBody: *selection
      responses: *progress
  /topics/{topic}/test:
    parameters: *ofTopic
    post:
      operationId: testRules
      tags: [rules]
      summary: What each subscription would do with a message, which is not sent
      parameters:
        - *skip
        - *top
        - {name: client-id, in: query, schema: {type: string}, description: "The sender's, for no-local subscriptions"}
      requestBody: *outgoing
      responses:
        "200":
          description: Those that get it come first. A page ends after about a second, so skip as many as it has
          content:
            application/json:
              schema:
                <<: *page
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Verdict"}}
                  more: *more
        default: *refusal

  /subscriptions:
    parameters: *inNamespace
    get:
      operationId: listAllSubscriptions
      tags: [subscriptions]
      summary: List those of all topics. A search matches the topic's name too
      parameters: *listing
      responses: *entities
  /topics/{topic}/subscriptions:
    parameters: *ofTopic
    get: {operationId: listSubscriptions, tags: [subscriptions], summary: List a topic's, parameters: *listing, responses: *entities}
    post:
      operationId: createSubscription
      tags: [subscriptions]
      summary: Create a subscription, and its rules in the same step
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              required: [name]
              properties:
                name: {type: string}
                settings: {$ref: "#/components/schemas/Settings"}
                rules: {$ref: "#/components/schemas/Rules"}
      responses: *created
  /topics/{topic}/subscriptions/{subscription}:
    parameters: &ofSubscription
      - *namespace
      - *topic
      - &subscription {$ref: "#/components/parameters/subscription"}
    get: {<<: *show, operationId: getSubscription, tags: [subscriptions]}
    patch: {<<: *update, operationId: updateSubscription, tags: [subscriptions]}
    delete: {<<: *delete, operationId: deleteSubscription, tags: [subscriptions]}
  /topics/{topic}/subscriptions/{subscription}/consumers:
    parameters: *ofSubscription
    get: {<<: *listConsumers, operationId: listSubscriptionConsumers, tags: [subscriptions]}
  /topics/{topic}/subscriptions/{subscription}/messages:
    parameters: *ofSubscription
    get: {<<: *peek, operationId: peekSubscription, tags: [subscriptions]}
  /topics/{topic}/subscriptions/{subscription}/messages/purge:
    parameters: *ofSubscription
    post: {<<: *purge, operationId: purgeSubscription, tags: [subscriptions]}
  /topics/{topic}/subscriptions/{subscription}/messages/dead-letter:
    parameters: *ofSubscription
    post: {<<: *deadLetter, operationId: deadLetterInSubscription, tags: [subscriptions]}
  /topics/{topic}/subscriptions/{subscription}/messages/resubmit:
    parameters: *ofSubscription
    post: {<<: *sendBack, operationId: resubmitForwardedInSubscription, tags: [subscriptions]}
  /topics/{topic}/subscriptions/{subscription}/dead-letters:
    parameters: *ofSubscription
    get: {<<: *peekDead, operationId: peekSubscriptionDeadLetters, tags: [subscriptions]}
  /topics/{topic}/subscriptions/{subscription}/dead-letters/purge:
    parameters: *ofSubscription
    post: {<<: *purgeDead, operationId: purgeSubscriptionDeadLetters, tags: [subscriptions]}
  /topics/{topic}/subscriptions/{subscription}/dead-letters/resubmit:
    parameters: *ofSubscription
    post: {<<: *resubmit, operationId: resubmitSubscriptionDeadLetters, tags: [subscriptions]}

  /topics/{topic}/subscriptions/{subscription}/rules:
    parameters: *ofSubscription
    get:
      operationId: listRules
      tags: [rules]
      summary: List a subscription's rules
      parameters: *listing
      responses:
        "200":
          description: In the order of their names
          content:
            application/json:
              schema:
                <<: *page
                properties:
                  items: {type: array, items: {$ref: "#/components/schemas/Rule"}}
                  more: *more
        default: *refusal
    post:
      operationId: createRule
      tags: [rules]
      summary: Add a rule. `$Default` stays, and lets everything in until it is deleted
      requestBody: &ruleBody {$ref: "#/components/requestBodies/Rule"}
      responses:
        "201": &rule {$ref: "#/components/responses/Rule"}
        default: *refusal
  /topics/{topic}/subscriptions/{subscription}/rules/{rule}:
    parameters: [*namespace, *topic, *subscription, {$ref: "#/components/parameters/rule"}]
    get: {operationId: getRule, tags: [rules], summary: Show a rule, responses: {"200": *rule, default: *refusal}}
    put:
      operationId: putRule
      tags: [rules]
      summary: Replace a rule, or add it
      requestBody: *ruleBody
      responses: {"200": *rule, "201": *rule, default: *refusal}
    delete: {operationId: deleteRule, tags: [rules], summary: Delete a rule, responses: *done}
