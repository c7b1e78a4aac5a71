version: 1
name: rest-service
domain: web APIs

goal:
  needs:
    - [api, apis, rest api, restful api, rest service, restful service, rest server, rest backend,
       rest endpoints, restful endpoints, rest microservice, web service, json service, crud,
       crud api, crud service, crud backend, crud endpoints, crud server, microservice, backend,
       fastapi service, fastapi app, fastapi server, flask service]
  allows: [build, create, make, write, generate, implement, develop, scaffold, set up, spin up,
           put together, design and build, give, me, us, build the, create the, write the,
           implement the, new, simple, small, basic, minimal, little, tiny, lightweight, quick,
           clean, working, complete, full crud, standalone, rest, restful, json, http, web, crud,
           based, from scratch]
  allows_after: [service, server, with, including, plus, only, written, built, made, implemented,
                 backed, backed by, powered by, stored, store it, store them, store the data,
                 data stored, persisted, persistence, storage, persistent storage, for storage,
                 for persistence, database, as the database, as its database, tests, unit tests,
                 readme, include, validation, input validation, error handling, status codes,
                 proper status codes, crud operations, crud endpoints, operations, no auth,
                 without auth, no authentication, without authentication, keep it simple,
                 that uses, that lets me, that lets us, that can, crud support,
                 "to create, read, update and delete", "to create, read, update, and delete",
                 "create, read, update and delete", "create, read, update, and delete",
                 "create, read, update, delete", "create, list, read, update and delete",
                 "get, post, put and delete", "get, post, put, delete"]
  example: a REST API for books (title, author, year) and reviews
  slots:
    entities: {kind: entities}
  can_use: [Python, SQLite, FastAPI, Flask, the standard library only, unittest]
  can_avoid: [a web framework, an ORM, Django, Docker]

let:
  asked: >-
    {{ ['fastapi' if 'FastAPI' in uses, 'flask' if 'Flask' in uses,
        'stdlib' if 'the standard library only' in uses or 'a web framework' in avoids] | select | list }}
  fixed: "{{ asked | first | default(none) }}"
  no_orm: "{{ 'an ORM' in avoids and fixed != 'stdlib' }}"
  # A program is a web layer and a design. `orm` and `by_hand` give each resource its own code;
  # the others derive everything from one schema, and are named after their store.
  plans:
    open:
      low: {A: [stdlib, by_hand], B: [fastapi, core], C: [fastapi, orm]}
      medium: {A: [stdlib, tables], B: [flask, core], C: [fastapi, orm]}
      high: {A: [stdlib, ledger], B: [flask, documents], C: [fastapi, orm]}
    framework:
      low: {A: ["{{ fixed }}", tables], B: ["{{ fixed }}", core], C: ["{{ fixed }}", orm]}
      medium: {A: ["{{ fixed }}", documents], B: ["{{ fixed }}", tables], C: ["{{ fixed }}", orm]}
      high: {A: ["{{ fixed }}", ledger], B: ["{{ fixed }}", documents], C: ["{{ fixed }}", orm]}
    open without an ORM:
      low: {A: [stdlib, by_hand], B: [fastapi, tables], C: [fastapi, core]}
      medium: {A: [stdlib, tables], B: [flask, tables], C: [fastapi, core]}
      high: {A: [stdlib, ledger], B: [flask, documents], C: [fastapi, core]}
    framework without an ORM:
      low: {A: ["{{ fixed }}", documents], B: ["{{ fixed }}", tables], C: ["{{ fixed }}", core]}
      medium: {A: ["{{ fixed }}", documents], B: ["{{ fixed }}", tables], C: ["{{ fixed }}", core]}
      high: {A: ["{{ fixed }}", ledger], B: ["{{ fixed }}", documents], C: ["{{ fixed }}", core]}
    stdlib:
      low: {A: [stdlib, documents], B: [stdlib, tables], C: [stdlib, by_hand]}
      medium: {A: [stdlib, documents], B: [stdlib, tables], C: [stdlib, by_hand]}
      high: {A: [stdlib, ledger], B: [stdlib, documents], C: [stdlib, by_hand]}
  family: "{{ 'stdlib' if fixed == 'stdlib' else 'framework' if fixed else 'open' }}"
  plan: "{{ plans[family ~ (' without an ORM' if no_orm else '')][divergence] }}"
  designs_used: "{{ plan.values() | map('last') | list }}"
  webs: {stdlib: Standard library, flask: Flask, fastapi: FastAPI}
  habits:
    framework: A web framework
    orm: An ORM between the code and the data
    handlers: A handler written for each route
    sql: A library that writes the SQL
    tables: A table for each resource
    overwrite: An update overwrites the old values
  designs:
    orm:
      label: SQLAlchemy ORM
      summary: Each resource has its own SQLAlchemy model, Pydantic schemas and module of routes.
      risk: low
    by_hand:
      label: handwritten routes and SQL
      summary: Each resource has its own module of routes, with its SQL in plain sight.
      risk: low
    core:
      label: one schema, SQLAlchemy Core
      summary: One description of the resources gives the routes, the validation and the SQLAlchemy Core tables.
      risk: low
    tables:
      label: one schema, plain SQL
      summary: One description of the resources gives the routes, the validation and a plain SQL table for each.
      risk: medium
    documents:
      label: one schema, JSON documents
      summary: >-
        One description of the resources gives the routes and the validation. Records are JSON
        documents in one table, so a new field needs no migration, but uniqueness and references
        are checked by scanning.
      risk: medium
    ledger:
      label: one schema, a ledger of changes
      summary: >-
        One description of the resources gives the routes and the validation. Every change is
        appended to a ledger, from which the present records are derived. Old and deleted values
        stay in the database.
      risk: high

  types: "{{ entities | sum('fields', []) | map(attribute='type') | unique | list }}"
  plurals: "{{ entities | map(attribute='plural') | map('replace', '_', ' ') | listing }}"
  title: "{{ plurals | capitalize }} API"
  crowded: >-
    {{ project.stacks or folder.has('app', 'tests', 'README.md', '.gitignore', 'run.sh',
       'setup.sh', 'requirements.txt', 'data.sqlite3', '.venv') }}
  home: "{{ folder.unused(entities[0].route[1:] ~ '-api') ~ '/' if crowded else '' }}"
  # Inside another project, a tests/ package would be picked up by that project's test runner.
  test_file: "{{ 'tests.py' if home else 'tests/test_api.py' }}"

decline:
  - when: asked | length > 1
    because: the goal's demands about a web framework contradict each other

notes:
  - >-
    {% if home %}The folder already holds other work, so the service goes into {{ home }} and
    stands alone: no existing file is changed or used.{% endif %}
  - >-
    {% for entity in entities if entity.guessed %}The goal gives no fields for
    {{ entity.route }}, so they are: {{ entity.fields | map(attribute='name') | listing }}.
    {% if loop.last %}To choose them, write them in brackets: {{ entity.plural }} (name, size: int,
    optional colour).{% endif %} {% endfor %}
  - >-
    {% for entity in entities %}{% for field in entity.fields if field.refers_to %}Each
    {{ entity.label }} {{ 'refers' if field.required else 'may refer' }} to one of the
    {{ field.refers_to | replace('_', ' ') }} by {{ field.name }}. {% endfor %}{% endfor %}
  - >-
    {% if (fixed == 'stdlib' or fixed and no_orm) and divergence == 'low' %}{{ 'Without an ORM' if
    no_orm else 'With only the standard library' }} there are no
    closer programs, so low divergence gives the same paths as medium.{% endif %}
  - The service has no sign-in, so it listens on 127.0.0.1 unless HOST says otherwise.

benchmark:
  summary: >-
    A REST API for {{ plurals }} is usually a web framework with an ORM: a model, a pair of schemas
    and five or six handlers for each resource.
  tools: [FastAPI or Flask, SQLAlchemy, Pydantic, SQLite]
  sequence: [Model the resources, Write the schemas, Write a handler for each route, Test over HTTP]
  assumptions: [Packages can be installed, Every resource needs code of its own]
  ideas:
    - "From compilers: describe the resources once, and derive routes, validation and storage."
    - "From bookkeeping: record each change as an entry, and derive the present state."

constraints:
  - each: entities
    name: Create, list, read, update and delete at {{ item.route }}
    kind: physics
    reason: >-
      The goal asks for it. The fields are {% for field in item.fields %}{{ field.name }}
      ({{ 'time, set by the service' if field.type in ('created', 'updated') else
      ('' if field.required else 'optional ') ~ ('unique ' if field.unique else '') ~ field.type }}){{
      ', ' if not loop.last }}{% endfor %}.
  - name: Bad input is refused and changes nothing
    kind: physics
    reason: Anyone who reaches the port can send anything.
  - name: Data survives a restart
    kind: physics
    reason: A client that was told "created" relies on it.
  - when: "'password' in types"
    name: Passwords are never stored or returned as they were sent
    kind: physics
    reason: Databases and logs leak, and people reuse passwords.
  - when: not fixed
    name: "{{ habits.framework }}"
    kind: habit
    reason: Routing and JSON take about a hundred lines, and then nothing needs installing.
    alternatives: [A smaller framework, The standard library's HTTP server]
  - when: "'orm' in designs_used"
    name: "{{ habits.orm }}"
    kind: habit
    reason: Records go in and out as JSON, so objects in between add little.
    alternatives: [SQLAlchemy Core]
  - when: fixed != 'stdlib'
    name: "{{ habits.sql }}"
    kind: habit
    reason: There are five simple statements, and one database.
    alternatives: [Plain parameterised SQL]
  - when: plan.A[1] != 'by_hand' and not no_orm
    name: "{{ habits.handlers }}"
    kind: habit
    reason: The handlers differ only in names and types.
    alternatives: [Derive the routes from one description of the resources]
  - when: "'documents' in designs_used"
    name: "{{ habits.tables }}"
    kind: habit
    reason: Nothing here queries by column, and every new field would need a migration.
    alternatives: [JSON documents in one table]
  - when: "'ledger' in designs_used"
    name: "{{ habits.overwrite }}"
    kind: habit
    reason: Storage is cheap, and history cannot be recovered later.
    alternatives: [Append every change to a ledger]

# The service shares no file with a project around it, so that project's tests say nothing of it.
project_tests: false

checks:
  - name: the API keeps its contract
    run: python3 "$XYGLUE_CHECKS/rest_contract.py" {{ home or '.' }}
    timeout: 180
    files:
      rest_contract.py: "{% include 'check/rest_contract.py' %}"
      resources.json: "{{ entities | tojson(indent=1) }}\n"

paths:
  - each: "['A', 'B', 'C']"
    id: "{{ item }}"
    let:
      web: "{{ plan[item][0] }}"
      design: "{{ plan[item][1] }}"
      derived: "{{ design not in ('orm', 'by_hand') }}"
      installs: "{{ web != 'stdlib' }}"
      # [file, template, what it holds, whether this program has it]
      modules:
        - [__init__, common/package, the package, true]
        - [settings, common/settings, settings from the environment, true]
        - [errors, common/errors, the errors that clients see, true]
        - [passwords, common/passwords, password hashing, "{{ 'password' in types }}"]
        - [validation, common/validation, field types and validation, "{{ design != 'orm' }}"]
        - [resources, schema/resources, the description of the resources, "{{ derived }}"]
        - [database, stores/sqlite, connections and transactions, "{{ design not in ('orm', 'core') }}"]
        - [database, stores/engine, the database engine, "{{ design in ('orm', 'core') }}"]
        - [store, "stores/{{ 'documents' if design == 'ledger' else design }}", how records are kept, "{{ derived }}"]
        - [tables, by_hand/tables, the SQL tables, "{{ design == 'by_hand' }}"]
        - [models, orm/models, the SQLAlchemy models, "{{ design == 'orm' }}"]
        - [schemas, orm/schemas, what clients send and receive, "{{ design == 'orm' }}"]
        - [server, web/server, a small JSON server, "{{ web == 'stdlib' }}"]
        - [error_pages, "web/{{ web }}_errors", errors as JSON, "{{ installs }}"]
        - [routes, "schema/{{ web }}_routes", the routes of every resource, "{{ derived }}"]
        - [routes/__init__, common/routes_package, the package of routes, "{{ not derived }}"]
        - [routers, common/routers, the list of routers, "{{ not derived }}"]
        - [__main__, "web/{{ web }}_main", the start-up, true]
    label: "{{ webs[web] }}, {{ designs[design].label }}"
    summary: >-
      {{ designs[design].summary }} {{ 'Installs its packages into .venv, which needs the network.'
      if installs else 'Needs no packages and no network.' }}
    risk: "{{ designs[design].risk }}"
    breaks:
      - "{{ habits.framework if web == 'stdlib' and not fixed else '' }}"
      - "{{ habits.orm if design != 'orm' and 'orm' in designs_used else '' }}"
      - "{{ habits.sql if design not in ('orm', 'core') and fixed != 'stdlib' else '' }}"
      - "{{ habits.handlers if derived and not no_orm else '' }}"
      - "{{ habits.tables if design in ('documents', 'ledger') else '' }}"
      - "{{ habits.overwrite if design == 'ledger' else '' }}"
    steps:
      - each: modules | selectattr(3)
        id: app-{{ item[0] | replace('/__init__', '') | trim('_') }}
        label: Write {{ item[2] }}
        tool: write_file
        params:
          path: "{{ home }}app/{{ item[0] }}.py"
          content: "{% include item[1] ~ '.py.j2' %}"
      - when: not derived
        each: entities
        let: {entity: "{{ item }}"}
        id: routes-{{ entity.plural }}
        label: Write the routes of {{ entity.route }}
        tool: write_file
        params:
          path: "{{ home }}app/routes/{{ entity.plural | identifier }}.py"
          content: "{% include design ~ '/' ~ web ~ '_routes.py.j2' %}"
      - when: not home
        id: test-package
        label: Write the test package
        tool: write_file
        params: {path: tests/__init__.py, content: ""}
      - id: tests
        label: Write the tests
        tool: write_file
        params: {path: "{{ home }}{{ test_file }}", content: "{% include 'common/tests.py.j2' %}"}
      - id: readme
        label: Write the README
        tool: write_file
        params: {path: "{{ home }}README.md", content: "{% include 'common/README.md.j2' %}"}
      - id: gitignore
        label: Write .gitignore
        tool: write_file
        params: {path: "{{ home }}.gitignore", content: "{% include 'common/gitignore.j2' %}"}
      - id: run-script
        label: Write run.sh
        tool: write_file
        params: {path: "{{ home }}run.sh", content: "{% include 'common/run.sh.j2' %}", executable: true}
      - when: installs
        id: requirements
        label: List the packages
        tool: write_file
        params: {path: "{{ home }}requirements.txt", content: "{% include 'common/requirements.txt.j2' %}"}
      - when: installs
        id: setup-script
        label: Write setup.sh
        tool: write_file
        params: {path: "{{ home }}setup.sh", content: "{% include 'common/setup.sh.j2' %}", executable: true}
      - when: installs
        id: install
        label: Install the packages
        tool: shell_exec
        network: packages
        idempotent: true
        params: {command: "sh {{ home ~ 'setup.sh' }}"}
      - id: test
        label: Run the service's own tests
        tool: shell_exec
        params: {command: "{% if home %}cd {{ home }} && {% endif %}python3 -m unittest -v"}

recommend:
  - when: not fixed
    path: A
    because: It installs nothing, so it runs wherever Python does and has no packages to keep up to date.
  - when: no_orm
    path: C
    because: It keeps ordinary tables and a library that writes the SQL, with no ORM.
  - when: divergence != 'high'
    path: B
    because: It drops the repeated handlers and keeps ordinary tables, which any SQL tool can read.
  - path: C
    because: At this divergence A and B give up ordinary tables, which few services need to do.
