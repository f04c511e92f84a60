package dev.ratelimit.it.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.ratelimit.RateLimited;
import dev.ratelimit.ReactiveKeyResolver;
import dev.ratelimit.ReactiveRefusalWriter;
import java.time.Duration;
import java.util.List;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.Order;
import org.springframework.http.HttpMethod;
import org.springframework.http.MediaType;
import org.springframework.http.client.ReactorResourceFactory;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.authentication.UserDetailsRepositoryReactiveAuthenticationManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.web.server.SecurityWebFiltersOrder;
import org.springframework.security.config.web.server.ServerHttpSecurity;
import org.springframework.security.core.userdetails.ReactiveUserDetailsService;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.reactive.CorsWebFilter;
import org.springframework.web.cors.reactive.UrlBasedCorsConfigurationSource;
import org.springframework.web.reactive.DispatcherHandler;
import org.springframework.web.reactive.config.CorsRegistry;
import org.springframework.web.reactive.config.WebFluxConfigurer;
import org.springframework.web.reactive.function.server.RouterFunction;
import org.springframework.web.reactive.function.server.RouterFunctions;
import org.springframework.web.reactive.function.server.ServerResponse;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Mono;

/** What the cases for both stacks need in WebFlux's types. Its twin is in integration-tests. */
class Stack {
  static final String SERVER_FACTORY = "nettyReactiveWebServerFactory";
  static final String UNDER_SHOP_MVC = "spring.webflux.base-path=/shop/mvc";

  /** Security's place among WebFlux's filters is fixed. */
  static final List<String> SECURITY_ORDERS = List.of("");

  /** Closing an application must not stop the event loops of the others. */
  @Bean
  ReactorResourceFactory ownEventLoops() {
    var resources = new ReactorResourceFactory();
    resources.setUseGlobalResources(false);
    resources.setShutdownQuietPeriod(Duration.ZERO);
    return resources;
  }

  /** Gives Security the {@link Accounts}, where there are any. */
  @Bean
  ReactiveUserDetailsService reactiveUsers(ObjectProvider<UserDetailsService> users) {
    return name -> Mono.just(users.getObject().loadUserByUsername(name));
  }

  static Mono<Void> write(ServerHttpResponse response, String text) {
    return response.writeWith(Mono.just(response.bufferFactory().wrap(text.getBytes(UTF_8))));
  }

  static class Tenants {
    @Bean
    ReactiveKeyResolver tenants() {
      return exchange ->
          Mono.justOrEmpty(exchange.getRequest().getHeaders().getFirst("Tenant"))
              .delayElement(Duration.ofMillis(1));
    }
  }

  static class CorsMappings implements WebFluxConfigurer {
    @Override
    public void addCorsMappings(CorsRegistry registry) {
      CorsTest.permissions()
          .forEach(
              (path, permission) -> registry.addMapping(path).allowedOrigins().combine(permission));
    }
  }

  static class CorsSource {
    @Bean
    UrlBasedCorsConfigurationSource corsConfigurationSource() {
      var source = new UrlBasedCorsConfigurationSource();
      source.setCorsConfigurations(CorsTest.permissions());
      return source;
    }
  }

  static class CorsFilterBean {
    @Bean
    CorsWebFilter corsFilter() {
      return new CorsWebFilter(new CorsSource().corsConfigurationSource());
    }
  }

  static class CorsSecurity extends Accounts {
    /** Unlike the servlet stack's, this Security does not borrow the handler mappings' origins. */
    @Bean
    SecurityWebFilterChain chain(ServerHttpSecurity http) {
      return http.authorizeExchange(
              requests ->
                  requests
                      .pathMatchers(HttpMethod.OPTIONS)
                      .permitAll()
                      .anyExchange()
                      .authenticated())
          .httpBasic(Customizer.withDefaults())
          .cors(Customizer.withDefaults())
          .build();
    }
  }

  @RestController
  static class Dispatches {
    @GetMapping("/async")
    Mono<String> async() {
      return Mono.just("ok").delayElement(Duration.ofMillis(1));
    }

    /** As the gateway's forward: routes do. */
    @GetMapping("/forward")
    Mono<Void> forward(ServerWebExchange exchange) {
      return exchange
          .getApplicationContext()
          .getBean(DispatcherHandler.class)
          .handle(exchange.mutate().request(request -> request.path("/forwarded")).build());
    }

    @RateLimited("once")
    @GetMapping("/both")
    Mono<String> both() {
      return async();
    }
  }

  static class Builder {
    @RateLimited("minute")
    Mono<String> build() {
      return Mono.just("ok");
    }
  }

  @RestController
  static class Reporting {
    private final Builder reports;

    Reporting(Builder reports) {
      this.reports = reports;
    }

    @GetMapping("/wrapped")
    Mono<String> wrapped() {
      return reports.build().onErrorMap(IllegalStateException::new);
    }

    @GetMapping("/half-written")
    Mono<Void> halfWritten(ServerHttpResponse response) {
      response.getHeaders().set("Content-Type", "text/csv");
      response.getHeaders().set("Content-Disposition", "attachment");
      return reports.build().flatMap(report -> write(response, report));
    }

    @Bean
    RouterFunction<ServerResponse> reportRoute() {
      return RouterFunctions.route()
          .GET("/no-controller", request -> ServerResponse.ok().body(reports.build(), String.class))
          .build();
    }
  }

  static class Writer {
    @Bean
    ReactiveRefusalWriter refusalWriter() {
      return (exchange, refusal) -> {
        exchange.getResponse().getHeaders().setContentType(MediaType.TEXT_PLAIN);
        return write(exchange.getResponse(), "Slow down: " + refusal.rules());
      };
    }
  }

  static class Reports {
    @RateLimited("user")
    Mono<Void> write() {
      return Mono.empty();
    }
  }

  static class Login {
    @Bean
    WebFilter reporting(Reports reports) {
      return (exchange, chain) ->
          exchange.getRequest().getQueryParams().containsKey("report")
              ? reports.write().then(chain.filter(exchange))
              : chain.filter(exchange);
    }

    @Bean
    SecurityWebFilterChain chain(
        ServerHttpSecurity http, ReactiveUserDetailsService users, PasswordEncoder passwords) {
      var manager = new UserDetailsRepositoryReactiveAuthenticationManager(users);
      manager.setPasswordEncoder(passwords);
      return http.authorizeExchange(requests -> requests.anyExchange().authenticated())
          .httpBasic(Customizer.withDefaults())
          .formLogin(Customizer.withDefaults())
          .addFilterBefore(passwordInQuery(manager), SecurityWebFiltersOrder.HTTP_BASIC)
          .csrf(csrf -> csrf.disable())
          .build();
    }

    /** An application's own login, which does not mind the method. */
    private static WebFilter passwordInQuery(ReactiveAuthenticationManager manager) {
      return (exchange, chain) ->
          Mono.justOrEmpty(exchange.getRequest().getQueryParams().getFirst("pass"))
              .flatMap(
                  password ->
                      manager.authenticate(
                          new UsernamePasswordAuthenticationToken("ann", password)))
              .then(chain.filter(exchange));
    }
  }

  static class SignIn {
    @Bean
    SecurityWebFilterChain chain(ServerHttpSecurity http) {
      return http.authorizeExchange(
              requests ->
                  requests
                      .pathMatchers("/admin")
                      .hasRole("ADMIN")
                      .pathMatchers("/api/**")
                      .authenticated()
                      .anyExchange()
                      .permitAll())
          .httpBasic(Customizer.withDefaults())
          .formLogin(Customizer.withDefaults())
          .csrf(csrf -> csrf.disable())
          .build();
    }
  }

  @Order(-1000)
  static class Caching implements WebFilter {
    @Override
    public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
      exchange.getResponse().getHeaders().set("Cache-Control", "public, max-age=300");
      exchange.getResponse().getHeaders().set("CDN-Cache-Control", "max-age=300");
      return chain.filter(exchange);
    }
  }
}
