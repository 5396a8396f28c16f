// The bodies of the REST API, as package api defines them, and what the console's parts share.

/** @typedef {string | number | bigint | boolean | null} Value */
/** @typedef {Record<string, Value>} Values */
/** @typedef {"queue" | "topic" | "subscription"} Kind */
/** @typedef {{kind: Kind, name: string, topic?: string}} Address */

/**
 * @template T
 * @typedef {{items: T[], more: boolean}} Items
 */

/** @typedef {{ready: number, locked: number, deferred: number, scheduled: number, deadLetters: number, bytes: number}} Depth */
/** @typedef {{enqueued: number, delivered: number, completed: number, redelivered: number, deadLettered: number, expired: number}} Counters */

/**
 * @typedef {Address & Depth & {
 *   settings: Values, effective: Values, created: string, updated: string, accessed: string, oldest?: string,
 *   consumers: number, subscriptions: number, counters: Counters, notices?: string[],
 * }} Entity
 */

/**
 * @typedef {Depth & {
 *   version: string, node?: string, namespace: string, namespaces: string[], user?: string, dev: boolean,
 *   started: string, now: string, queues: number, topics: number, subscriptions: number, connections: number,
 *   consumers: number, counters: Counters, waitingProducers: number, diskUsed: number, diskLimit: number,
 * }} Status
 */

/**
 * @typedef {{
 *   messageId?: string, correlationId?: string, to?: string, replyTo?: string, type?: string, contentType?: string,
 *   groupId?: string, priority?: number, properties?: Values, text?: string, bytes?: string, value?: unknown,
 * }} Content
 */
/** @typedef {Content & {ttl?: string, delay?: string}} Outgoing */

/**
 * @typedef {Content & {
 *   sequence: number, state: string, enqueued: string, due?: string, expires?: string, deliveryCount: number,
 *   size: number, bodyType: string, truncated?: boolean,
 * }} Message
 */
/** @typedef {{items: Message[], next?: number}} Messages */
/** @typedef {{selector?: string, sequences?: number[]}} Selection */
/** @typedef {{count: number, skipped: number, refused: number, refusal?: string, cursor?: string}} Progress */
/** @typedef {{subscription: string, copies: {rule: string, properties: Values | null}[], reasons: string[]}} Verdict */

/**
 * @typedef {{
 *   id: number, protocol: string, remote: string, user?: string, clientId?: string, opened?: string,
 *   producers: number, consumers: number, locks: number, transactions: number,
 * }} Connection
 */
/** @typedef {{sequence: number, since?: string, until?: string}} Lock */

/**
 * @typedef {{
 *   connection: Connection, kind: Kind, address: string, temporary: boolean, ready: number, mode: string,
 *   selector?: string, session?: string, credit: number, held: number, locks: Lock[],
 * }} Consumer
 */

/** @typedef {{key: string, type: string, places: Kind[], help: string, choices?: string[]}} Setting */
/** @typedef {Record<string, Value | Values>} TypedValues A value may name its type, as in {"date": "2027-01-31T12:00:00Z"}. */
/** @typedef {Record<string, Value | TypedValues> & {properties?: TypedValues}} Correlation */
/** @typedef {{sql?: string, parameters?: TypedValues, correlation?: Correlation, action?: string, "action-parameters"?: TypedValues}} Rule */
/** @typedef {Rule & {name: string}} NamedRule */

/** @typedef {{"forward-to"?: string, "forward-dead-letters-to"?: string, rules?: Record<string, Rule>, subscriptions?: Definitions}} Definition */
/** @typedef {Record<string, Definition | null>} Definitions */

/**
 * @typedef {object} View A part of a page.
 * @property {HTMLElement} element
 * @property {() => Promise<unknown>} refresh Each poll calls it.
 * @property {() => Promise<unknown>} [reload] Reads what polls leave alone, once the user has changed that.
 */

/** @typedef {View & {title: string}} Page */

export {};
