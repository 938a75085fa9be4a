module WtEnv
  # Moves fixed ports as src/preload/ports.ts does, for the sockets that Ruby itself opens.
  module Ports
    FIRST_SYSTEM_PORT = 32768
    PROGRAMS = %w[rails rack ruby].freeze
    # These run the project's code, also when they are installed outside it.
    RUNNERS = %w[-e irb puma rackup rails rake rspec sidekiq].freeze
    # Other gems may listen only to find a free port for another program, as Selenium does.
    SERVERS = %r{/(?:puma|webrick|rack|rackup|unicorn|pitchfork|falcon)/}
    @unmoved = {}
    @said = {}

    module Server
      def initialize(*address)
        super(*address[0..-2], Ports.choose(:listen, nil, address.last))
      end
    end

    module Client
      def initialize(host, port, *rest, &block)
        super(host, Ports.choose(:dial, host, port), *rest, &block)
      end
      ruby2_keywords :initialize if respond_to?(:ruby2_keywords, true)
    end

    module Plain
      { bind: :listen, connect: :dial, connect_nonblock: :dial }.each do |name, use|
        define_method(name) do |address, **options|
          address = Ports.choose_address(use, address) if getsockopt(:SOCKET, :TYPE).int == Socket::SOCK_STREAM
          options.empty? ? super(address) : super(address, **options)
        end
      end
    end

    class << self
      def install
        TCPServer.prepend(Server)
        TCPSocket.prepend(Client)
        Socket.prepend(Plain)
      end

      def choose_address(use, address)
        info = address.is_a?(Addrinfo) ? address : Addrinfo.new(address)
        port = info.ip? && choose(use, info.ip_address, info.ip_port)
        port && port != info.ip_port ? Socket.sockaddr_in(port, info.ip_address) : address
      end

      def choose(use, host, asked)
        port = asked.to_s[/\A\d+\z/].to_i
        return asked if port == 0 || @unmoved[port] || (use == :dial && !LOCAL_HOST.match?(host.to_s))
        table = WtEnv.table
        return asked unless table && project_code?
        # Capybara's browser would not follow.
        is_for_browser = use == :listen && caller.any? { |frame| frame.include?("/capybara/") }
        own = is_for_browser ? nil : moved(table, use, port) || claim(table, use, port)
        @unmoved[port] = true if use == :listen && !own
        return asked unless own && own != port
        WtEnv.say("port #{port} is #{own} in this worktree.") unless @said[port] || ENV["RAILS_ENV"] == "test"
        @said[port] = true
        own
      end

      private

      def project_code?
        RUNNERS.include?(File.basename(WtEnv.script)) ||
          [WtEnv.script, ENV["BUNDLE_GEMFILE"].to_s, *caller].any? { |path| path.b.start_with?("#{WtEnv.root}/".b) }
      end

      def moved(table, use, port)
        return port if table["shared"].include?(port)
        moves = table["claimed"].to_h.merge(table["ports"])
        if use == :dial
          shared = ENV["NODE_OPTIONS"].to_s[/--conditions=wt-env-shared:([\d,]*)/, 1].to_s.split(",")
          original = shared.find { |text| [text.to_i, moves[text]].include?(port) }
          return original.to_i if original
        end
        app = table["apps"].select { |other| other["original"] == port && here?(other) }.max_by { |other| other["directory"].size }
        app && (use == :listen || app["dialsItself"]) ? app["port"] : moves[port.to_s]
      end

      def here?(app)
        PROGRAMS.include?(app["program"]) &&
          (app["directory"] == "." || "#{WtEnv.directory}/".start_with?("#{app["directory"]}/"))
      end

      # Asks wt-env about a port that the table lacks. It claims one for a server, or where another checkout's app listens.
      def claim(table, use, port)
        own = [*table["claimed"].to_h.values, *table["ports"].values, *table["apps"].map { |app| app["port"] }]
        is_fixed = port < FIRST_SYSTEM_PORT || table["highPorts"].include?(port)
        return if port < 1024 || !is_fixed || own.include?(port) || table["untouched"].include?(port)
        return if use == :listen ? !server? : (@passes_until ||= {}).fetch(port, 0) > Time.now.to_f
        is_held = ask(%({"use":"#{use}","port":#{port},"directory":"#{WtEnv.directory.gsub(/["\\]/) { |sign| "\\#{sign}" }}"}))
        # Another checkout's app may yet take a port that was free.
        @passes_until[port] = is_held ? Float::INFINITY : Time.now.to_f + 1 if use == :dial
        moved(WtEnv.table || table, use, port)
      end

      def server?
        frame = caller.find { |line| !line.start_with?(FOLDER) && !line.include?("/socket.rb:") && !line.start_with?("<") }
        SERVERS.match?(frame.to_s) || !frame.to_s.match?(%r{/(?:gems|vendor_ruby|lib/ruby)/})
      end

      def ask(request)
        command = WtEnv.parse(WtEnv.read("#{FOLDER}/command.json").scan(JSON_TOKEN))
        # An upgrade may have removed them.
        command = ["wt-env"] unless command.all? { |path| File.exist?(path) }
        env = { "XDG_STATE_HOME" => File.expand_path("../..", FOLDER), "NODE_OPTIONS" => "" }
        answer = IO.popen([env, *command, "claim-port", request, { chdir: WtEnv.root, in: File::NULL }], &:read)
        return answer.include?("true") if $?.success?
        raise IOError, "wt-env could not check a port for this worktree. Run `wt-env up` there."
      end
    end
  end
end
