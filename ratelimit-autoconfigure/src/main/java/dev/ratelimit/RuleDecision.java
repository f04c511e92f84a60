package dev.ratelimit;

import java.io.Serializable;

/**
 * A decision with the rule that made it.
 *
 * @param rule the rule's name
 * @param windowMillis the rule's window
 * @param decision its answer
 */
public record RuleDecision(String rule, long windowMillis, Decision decision)
    implements Serializable {}
