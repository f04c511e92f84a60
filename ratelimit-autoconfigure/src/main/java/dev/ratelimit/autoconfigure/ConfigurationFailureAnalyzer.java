package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.rule.InvalidConfigurationException;
import org.springframework.boot.diagnostics.AbstractFailureAnalyzer;
import org.springframework.boot.diagnostics.FailureAnalysis;

/** Shows a mistake as the property, its value and the accepted forms, in place of a stack trace. */
final class ConfigurationFailureAnalyzer
    extends AbstractFailureAnalyzer<InvalidConfigurationException> {

  @Override
  protected FailureAnalysis analyze(Throwable failure, InvalidConfigurationException cause) {
    return new FailureAnalysis(cause.description(), cause.action(), cause);
  }
}
