package dev.ratelimit.bench;

import jakarta.servlet.Filter;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.util.Assert;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** The application that wrk calls: one handler behind our filter, a peer's, or only the headers. */
@RestController
public class Server {

  static final String KEY_HEADER = "X-API-Key";

  private final ApplicationContext context;

  Server(ApplicationContext context) {
    this.context = context;
  }

  public static void main(String[] args) {
    System.setProperty("workload", args[0]);
    App.start(new Workload(args[0]), true, Server.class);
  }

  @GetMapping(App.PATH)
  String order() {
    return "ok";
  }

  @GetMapping("/void")
  long voidDecisions() {
    return App.voidDecisions(context);
  }

  @Bean
  static FilterRegistrationBean<Filter> peerFilter() {
    var workload = new Workload(System.getProperty("workload"));
    String who = workload.get("who", "ours");
    Contestant peer =
        who.equals("ours") || who.equals("headers") ? key -> true : Peers.of(workload);
    var registration =
        new FilterRegistrationBean<Filter>(
            (request, response, chain) -> {
              limit(peer, (HttpServletRequest) request, (HttpServletResponse) response);
              chain.doFilter(request, response);
            });
    registration.addUrlPatterns("/api/*");
    registration.setEnabled(!who.equals("ours"));
    return registration;
  }

  private static void limit(
      Contestant peer, HttpServletRequest request, HttpServletResponse response)
      throws ServletException {
    try {
      Assert.state(peer.admits(request.getHeader(KEY_HEADER)), "refused");
    } catch (Exception e) {
      throw new ServletException(e);
    }
    response.setHeader("X-RateLimit-Limit", "1000000000");
    response.setHeader("X-RateLimit-Remaining", "999999999");
    response.setHeader("X-RateLimit-Reset", Long.toString(System.currentTimeMillis() / 1000));
  }
}
