package dev.ratelimit.it.web;

import dev.ratelimit.KeyResolver;
import dev.ratelimit.RateLimited;
import dev.ratelimit.RefusalWriter;
import jakarta.servlet.Filter;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServlet;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.boot.web.servlet.ServletRegistrationBean;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.context.annotation.Bean;
import org.springframework.security.authentication.AuthenticationManager;
import org.springframework.security.authentication.ProviderManager;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.authentication.dao.DaoAuthenticationProvider;
import org.springframework.security.authentication.event.AuthenticationSuccessEvent;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.authentication.configuration.AuthenticationConfiguration;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.crypto.password.PasswordEncoder;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.authentication.www.BasicAuthenticationFilter;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.cors.UrlBasedCorsConfigurationSource;
import org.springframework.web.filter.CorsFilter;
import org.springframework.web.servlet.config.annotation.CorsRegistry;
import org.springframework.web.servlet.config.annotation.WebMvcConfigurer;

/** What the cases for both stacks need in servlet types. Its twin is in webflux-tests. */
class Stack {
  static final String SERVER_FACTORY =
      System.getProperty("expected.server", "Tomcat").toLowerCase(Locale.ROOT)
          + "ServletWebServerFactory";
  static final String UNDER_SHOP_MVC =
      "server.servlet.context-path=/shop\nspring.mvc.servlet.path=/mvc";
  static final List<String> SECURITY_ORDERS =
      List.of("spring.security.filter.order=-500", "spring.security.filter.order=500");

  @Bean
  ServletRegistrationBean<HttpServlet> plainServlet(Site site) {
    var servlet =
        new HttpServlet() {
          @Override
          protected void service(HttpServletRequest request, HttpServletResponse response)
              throws IOException {
            response.getWriter().write(site.anything());
          }
        };
    return new ServletRegistrationBean<>(servlet, "/servlet/*");
  }

  static class Tenants {
    @Bean
    KeyResolver tenants() {
      return request -> request.getHeader("Tenant");
    }
  }

  static class CorsMappings implements WebMvcConfigurer {
    @Override
    public void addCorsMappings(CorsRegistry registry) {
      registry.addMapping("/bare/**").allowedOriginPatterns(CorsTest.ORIGINS);
      registry
          .addMapping("/own/**")
          .allowedOriginPatterns(CorsTest.ORIGINS)
          .allowCredentials(true)
          .exposedHeaders("Own");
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
    CorsFilter corsFilter() {
      return new CorsFilter(new CorsSource().corsConfigurationSource());
    }
  }

  static class CorsSecurity extends Accounts {
    @Bean
    SecurityFilterChain chain(HttpSecurity http) throws Exception {
      return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
          .httpBasic(Customizer.withDefaults())
          .cors(Customizer.withDefaults())
          .build();
    }
  }

  @RestController
  static class Dispatches {
    @GetMapping("/async")
    Callable<String> async() {
      return () -> "ok";
    }

    @GetMapping("/forward")
    void forward(HttpServletRequest request, HttpServletResponse response)
        throws ServletException, IOException {
      request.getRequestDispatcher("/forwarded").forward(request, response);
    }

    @RateLimited("once")
    @GetMapping("/both")
    Callable<String> both() {
      return () -> "ok";
    }
  }

  static class Builder {
    @RateLimited("minute")
    String build() {
      return "ok";
    }
  }

  @RestController
  static class Reporting {
    private final Builder reports;

    Reporting(Builder reports) {
      this.reports = reports;
    }

    @GetMapping("/wrapped")
    CompletableFuture<String> wrapped() {
      return CompletableFuture.supplyAsync(reports::build, Runnable::run);
    }

    @GetMapping("/half-written")
    void halfWritten(HttpServletResponse response) throws IOException {
      response.setContentType("text/csv");
      response.setHeader("Content-Disposition", "attachment");
      response.getWriter().write("header row");
      response.getWriter().write(reports.build());
    }

    @Bean
    ServletRegistrationBean<HttpServlet> reportServlet() {
      var servlet =
          new HttpServlet() {
            @Override
            protected void doGet(HttpServletRequest request, HttpServletResponse response)
                throws IOException {
              response.getWriter().write(reports.build());
            }
          };
      return new ServletRegistrationBean<>(servlet, "/no-controller");
    }
  }

  static class Writer {
    @Bean
    RefusalWriter refusalWriter() {
      return (request, response, refusal) -> {
        response.setContentType("text/plain");
        response.getWriter().write("Slow down: " + refusal.rules());
      };
    }
  }

  static class Reports {
    @RateLimited("user")
    void write() {}
  }

  static class Login {
    @Bean
    Filter reporting(Reports reports) {
      return (request, response, chain) -> {
        if (request.getParameter("report") != null) {
          reports.write();
        }
        chain.doFilter(request, response);
      };
    }

    @Bean
    SecurityFilterChain chain(HttpSecurity http, AuthenticationConfiguration configuration)
        throws Exception {
      return http.authorizeHttpRequests(requests -> requests.anyRequest().authenticated())
          .httpBasic(Customizer.withDefaults())
          .formLogin(Customizer.withDefaults())
          .addFilterBefore(
              passwordInQuery(configuration.getAuthenticationManager()),
              BasicAuthenticationFilter.class)
          .csrf(csrf -> csrf.disable())
          .build();
    }

    /** An application's own login, which does not mind the method. */
    private static Filter passwordInQuery(AuthenticationManager manager) {
      return (request, response, chain) -> {
        String password = request.getParameter("pass");
        if (password != null) {
          manager.authenticate(new UsernamePasswordAuthenticationToken("ann", password));
        }
        chain.doFilter(request, response);
      };
    }
  }

  static class Caching {

    @Bean
    FilterRegistrationBean<Filter> caching() {
      var registration =
          new FilterRegistrationBean<Filter>(
              (request, response, chain) -> {
                ((HttpServletResponse) response).setHeader("Cache-Control", "public, max-age=300");
                ((HttpServletResponse) response).setHeader("CDN-Cache-Control", "max-age=300");
                chain.doFilter(request, response);
              });
      registration.setOrder(-1000);
      return registration;
    }
  }

  @RestController
  static class SignIn {

    @Bean
    SecurityFilterChain chain(
        HttpSecurity http,
        UserDetailsService users,
        PasswordEncoder passwords,
        ApplicationEventPublisher events,
        @Value("${announced}") boolean announced)
        throws Exception {
      if (!announced) {
        var provider = new DaoAuthenticationProvider(users);
        provider.setPasswordEncoder(passwords);
        http.authenticationManager(new ProviderManager(provider));
      }
      return http.authorizeHttpRequests(
              requests ->
                  requests
                      .requestMatchers("/admin")
                      .hasRole("ADMIN")
                      .requestMatchers("/api/**")
                      .authenticated()
                      .anyRequest()
                      .permitAll())
          .addFilterBefore(
              (request, response, chain) -> {
                if (((HttpServletRequest) request).getHeader("X-API-Key") != null) {
                  var owner =
                      UsernamePasswordAuthenticationToken.authenticated("mallory", null, List.of());
                  events.publishEvent(new AuthenticationSuccessEvent(owner));
                }
                chain.doFilter(request, response);
              },
              BasicAuthenticationFilter.class)
          .httpBasic(Customizer.withDefaults())
          .formLogin(Customizer.withDefaults())
          .rememberMe(remember -> remember.alwaysRemember(true).userDetailsService(users))
          .csrf(csrf -> csrf.disable())
          .build();
    }

    @PostMapping("/own/container")
    void throughTheRequest(HttpServletRequest request) throws ServletException {
      request.login("ann", request.getParameter("password"));
    }

    @PostMapping("/own/context")
    void throughTheContext(HttpServletRequest request) {
      if (request.getParameter("password").equals("secret")) {
        SecurityContextHolder.getContext()
            .setAuthentication(
                UsernamePasswordAuthenticationToken.authenticated("ann", null, List.of()));
      }
    }
  }
}
