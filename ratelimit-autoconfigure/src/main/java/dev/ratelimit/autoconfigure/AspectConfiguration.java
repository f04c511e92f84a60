package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.aop.AdviceOrderPostProcessor;
import dev.ratelimit.internal.aop.AnnotatedMethods;
import dev.ratelimit.internal.aop.CallLimiter;
import dev.ratelimit.internal.aop.CallerThreads;
import dev.ratelimit.internal.aop.GraphQlRequests;
import dev.ratelimit.internal.aop.JaxRsResources;
import dev.ratelimit.internal.aop.KafkaConsumers;
import dev.ratelimit.internal.aop.ListenerWaits;
import dev.ratelimit.internal.aop.RateLimitedInterceptor;
import dev.ratelimit.internal.aop.RateLimitedPostProcessor;
import dev.ratelimit.internal.aop.WebFluxHandlers;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.RuleFactory;
import dev.ratelimit.internal.rule.WebStack;
import dev.ratelimit.internal.servlet.JaxRsProvider;
import dev.ratelimit.internal.servlet.RefusalResponses;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;
import org.springframework.core.task.TaskDecorator;
import org.springframework.web.reactive.result.method.annotation.RequestMappingHandlerAdapter;

/** The aspect behind the annotation. */
@Configuration(proxyBeanMethods = false)
final class AspectConfiguration {

  @Bean
  static RateLimitedPostProcessor rateLimitedPostProcessor(
      ObjectProvider<RateLimitedInterceptor> interceptor) {
    return new RateLimitedPostProcessor(interceptor::getObject);
  }

  @Bean
  static AdviceOrderPostProcessor rateLimitedAdviceOrder() {
    return new AdviceOrderPostProcessor();
  }

  @Bean
  AnnotatedMethods rateLimitedMethods(
      LiveRules rules, RuleFactory factory, Environment environment) {
    return new AnnotatedMethods(rules, factory, environment);
  }

  @Bean
  CallLimiter rateLimitedCalls(
      LiveRules rules,
      Engine engine,
      Claims claims,
      ObjectProvider<InboundRequest.Finder> requests,
      ObjectProvider<WebStack> stack,
      ObjectProvider<TaskDecorator> decorators) {
    return new CallLimiter(
        rules,
        engine,
        claims,
        requests.getIfAvailable(() -> () -> null),
        stack.getIfAvailable(() -> WebStack.SERVLET).equals(WebStack.SERVLET),
        new CallerThreads(decorators));
  }

  @Bean
  @Lazy(false) // hears of the shutdown
  ListenerWaits rateLimitedListenerWaits(
      Engine engine, ApplicationContext context, ObjectProvider<ListenerWaits.Container> kafka) {
    return new ListenerWaits(engine, context, kafka.getIfAvailable(() -> () -> {}));
  }

  @Bean
  RateLimitedInterceptor rateLimitedInterceptor(
      AnnotatedMethods methods, CallLimiter limiter, ListenerWaits listeners) {
    return new RateLimitedInterceptor(methods, limiter, listeners);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.kafka.event.KafkaEvent")
  static final class Kafka {

    @Bean
    KafkaConsumers rateLimitedKafkaConsumers() {
      return new KafkaConsumers();
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.graphql.server.WebGraphQlInterceptor")
  static final class GraphQl {

    @Bean
    GraphQlRequests rateLimitedGraphQlRequests(CallLimiter limiter) {
      return new GraphQlRequests(limiter);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
  @ConditionalOnClass(name = "jakarta.ws.rs.core.Configurable")
  static final class Jersey {

    @Bean
    static JaxRsResources rateLimitedJaxRsResources(ObjectProvider<RefusalResponses> refusals) {
      return new JaxRsResources(() -> new JaxRsProvider(refusals::getObject));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
  @ConditionalOnClass(name = "org.springframework.web.reactive.HandlerAdapter")
  static final class WebFlux {

    @Bean
    WebFluxHandlers rateLimitedWebFluxHandlers(
        ObjectProvider<RequestMappingHandlerAdapter> adapter,
        AnnotatedMethods methods,
        CallLimiter limiter) {
      return new WebFluxHandlers(
          adapter.orderedStream().findFirst().orElse(null), methods, limiter);
    }
  }
}
