package dev.ratelimit.autoconfigure;

import dev.ratelimit.algorithm.Algorithm;
import dev.ratelimit.algorithm.BuiltInAlgorithm;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** The built-in algorithms, as beans under the names that rules use. */
@Configuration(proxyBeanMethods = false)
final class AlgorithmConfiguration {

  @Bean("sliding-window")
  @ConditionalOnMissingBean(name = "sliding-window")
  Algorithm slidingWindow() {
    return BuiltInAlgorithm.SLIDING_WINDOW;
  }

  @Bean("sliding-window-log")
  @ConditionalOnMissingBean(name = "sliding-window-log")
  Algorithm slidingWindowLog() {
    return BuiltInAlgorithm.SLIDING_WINDOW_LOG;
  }

  @Bean("sliding-window-counter")
  @ConditionalOnMissingBean(name = "sliding-window-counter")
  Algorithm slidingWindowCounter() {
    return BuiltInAlgorithm.SLIDING_WINDOW_COUNTER;
  }

  @Bean("fixed-window")
  @ConditionalOnMissingBean(name = "fixed-window")
  Algorithm fixedWindow() {
    return BuiltInAlgorithm.FIXED_WINDOW;
  }

  @Bean("token-bucket")
  @ConditionalOnMissingBean(name = "token-bucket")
  Algorithm tokenBucket() {
    return BuiltInAlgorithm.TOKEN_BUCKET;
  }

  @Bean("leaky-bucket")
  @ConditionalOnMissingBean(name = "leaky-bucket")
  Algorithm leakyBucket() {
    return BuiltInAlgorithm.LEAKY_BUCKET;
  }

  @Bean("concurrency")
  @ConditionalOnMissingBean(name = "concurrency")
  Algorithm concurrency() {
    return BuiltInAlgorithm.CONCURRENCY;
  }
}
