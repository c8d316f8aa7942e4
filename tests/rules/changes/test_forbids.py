import pytest

from tests.support.memory import GONE, container, cronjob, key_of, resource, workload

API, VACUUM = "Deployment/api", "CronJob/vacuum"
SCHEDULE = "resource: CronJob/*, field: spec.schedule"
AUTH = "resource: Deployment/*, env: AUTH"


def stopped(shop, **context):
    return [
        (each.resource or each.file, each.field) for each in shop.check(**context).errors if each.kind == "forbidden"
    ]


def test_a_forbid_wins_over_every_permit_and_gives_one_finding(open_shop):
    open_shop.forbid(f"{SCHEDULE}, owner: dba", "namespace: shop").set(VACUUM, "spec.schedule", "0 5 * * *")
    result = open_shop.check()
    [finding] = result.findings
    assert (finding.kind, finding.rule, finding.owner, finding.why) == ("forbidden", "f1", "dba", "It hurts.")
    assert result.changes[0].rule is None


@pytest.mark.parametrize(("name", "label"), [("worker", "web"), ("api", "db")])
def test_a_forbid_needs_to_select_only_one_side_of_a_change(open_shop, name, label):
    open_shop.forbid("labels: {tier: web}, operation: scale").scale(name, 7)
    open_shop.set(f"Deployment/{name}", "metadata.labels.tier", label)
    assert stopped(open_shop) == [(f"Deployment/{name}", "spec.replicas")]


@pytest.mark.parametrize(
    ("edit", "is_stopped"),
    [
        (lambda shop: shop.set(VACUUM, "spec.schedule", GONE), True),
        (lambda shop: shop.set(VACUUM, "spec.suspend", False), False),
        (lambda shop: shop.delete(VACUUM), True),
        (lambda shop: shop.move(VACUUM, "attic/vacuum.yaml"), True),
        (lambda shop: shop.add(cronjob("other", "0 0 * * *")), True),
        (lambda shop: shop.add(resource("CronJob/other", "suspend: true")), False),
    ],
)
def test_a_forbid_with_a_field_stops_its_edits_and_creating_deleting_or_moving_a_resource_that_has_it(
    open_shop, edit, is_stopped
):
    assert edit(open_shop.forbid(SCHEDULE)).check().kinds == (["forbidden"] if is_stopped else [])


def test_an_operation_narrows_a_rule_with_a_field(open_shop):
    open_shop.forbid(f"{SCHEDULE}, operation: delete").set(VACUUM, "spec.schedule", "0 5 * * *")
    assert open_shop.check().kinds == []
    assert open_shop.forbid(f"{SCHEDULE}, operation: change").check().kinds == ["forbidden"]
    assert open_shop.delete(VACUUM).check().kinds == []


def test_image_with_a_field_stops_a_new_tag(open_shop):
    open_shop.write("values.yaml", {"tag": "1"}).land().forbid("file: values.yaml, operation: image, field: tag")
    assert open_shop.set("values.yaml", "tag", "2").check().kinds == ["forbidden"]


@pytest.mark.parametrize(
    ("args", "is_stopped"),
    [
        (["nice", "serve", "--workers=4"], True),
        (["--workers=4"], True),
        (["serve", "--workers=4", "-v"], False),
        (["run", "--workers=4"], False),
    ],
)
def test_an_item_put_in_or_taken_out_before_a_forbidden_position_alters_it(open_shop, args, is_stopped):
    open_shop.forbid(f"resource: {API}, field: '**.args[1]'").set(API, "**.args", args).scale("api", 5).env(
        "api", LOG="x"
    )
    assert stopped(open_shop) == ([(API, "spec.template.spec.containers[api].args[0]")] if is_stopped else [])


def test_a_forbid_stops_an_edit_that_makes_the_entry_with_its_field_unparsable(open_shop):
    open_shop.add(resource("ConfigMap/app", data={"app.yaml": "db: {pool: 5}\nlog: a\n"})).land()
    open_shop.forbid("""resource: ConfigMap/app, field: 'data["app.yaml"].db.pool'""")
    assert stopped(open_shop.set("ConfigMap/app", "data", {"app.yaml": "db: {pool: 5}\nlog: b\n"})) == []
    assert stopped(open_shop.set("ConfigMap/app", "data", {"app.yaml": "{{ db"})) == [
        ("ConfigMap/app", 'data["app.yaml"]')
    ]


@pytest.mark.parametrize(
    ("field", "is_stopped"),
    [
        ('data["app.yaml"].pool', True),
        ('data["app.yaml"].*', True),
        ('data["*.yaml"].pool', True),
        ("**.pool", True),
        ('data["app.yaml"].timeout', False),
        ('data["other.yaml"].pool', False),
    ],
)
def test_text_that_cannot_be_opened_is_stopped_where_it_may_hold_the_field(open_shop, field, is_stopped):
    open_shop.forbid(f"resource: ConfigMap/app, field: '{field}'")
    open_shop.add(resource("ConfigMap/app", data={"app.yaml": "{{ if x }}\npool: 5\n"}))
    assert bool(stopped(open_shop)) == is_stopped
    open_shop.land().set("ConfigMap/app", "data", {"app.yaml": "{{ if x }}\npool: 50\n"})
    assert bool(stopped(open_shop)) == is_stopped


@pytest.mark.parametrize(("target", "is_stopped"), [("field: pool", True), ("field: '*'", True), ("env: TTL", False)])
def test_a_file_that_cannot_be_parsed_is_stopped_where_it_may_contain_the_field(open_shop, target, is_stopped):
    open_shop.write("app.conf", "db {\n pool 5;\n}\n").land().write("app.conf", "db {\n pool 50;\n}\n")
    assert bool(stopped(open_shop.forbid(f"file: app.conf, {target}"))) == is_stopped


@pytest.mark.parametrize(
    ("forbid", "is_stopped"),
    [
        ("file: values.yaml", True),
        ("file: values.yaml, field: a", False),
        ("file: other.yaml", False),
        ("namespace: ''", False),
    ],
)
def test_a_forbid_with_only_file_stops_even_a_comment(open_shop, forbid, is_stopped):
    result = (
        open_shop.write("values.yaml", "a: 1\n").land().write("values.yaml", "a: 1  # one\n").forbid(forbid).check()
    )
    assert (result.kinds, len(result.changes)) == ((["forbidden"], 1) if is_stopped else ([], 0))


def test_a_comment_is_stopped_only_in_the_environment_and_for_the_author_that_the_rule_names(open_shop):
    open_shop.rules(environments={"prod": {"files": "prod/**"}, "test": {"files": "test/**"}})
    open_shop.write("prod/v.yaml", "a: 1\n").write("test/v.yaml", "a: 1\n").land()
    open_shop.write("prod/v.yaml", "a: 1 #\n").write("test/v.yaml", "a: 1 #\n")
    open_shop.forbid("file: '**/v.yaml', environment: prod, author: bot")
    assert stopped(open_shop, author="bot") == [("prod/v.yaml", None)]
    assert stopped(open_shop, author="lee") == []


def test_a_forbid_for_one_environment_leaves_the_others_alone(open_shop):
    open_shop.rules(environments={"prod": {"files": "shop/*-api.yaml"}}).forbid("environment: prod, operation: scale")
    assert stopped(open_shop.scale("api", 5).scale("worker", 5)) == [(API, "spec.replicas")]


@pytest.mark.parametrize(("author", "is_stopped"), [("Fixer[bot]", True), ("lee", False), (None, True)])
def test_a_forbid_with_author_stops_that_author_and_an_unknown_author(open_shop, author, is_stopped):
    open_shop.forbid(f"resource: {API}, author: '*[bot]'").scale("api", 5)
    assert bool(stopped(open_shop, author=author)) == is_stopped


def test_a_forbid_with_severity_warning_warns_and_the_list_still_judges(shop):
    result = shop.forbid(f"resource: {API}, severity: warning").scale("api", 5).check()
    assert (result.kinds, [each.kind for each in result.warnings]) == (["unlisted"], ["forbidden"])
    assert shop.permit_all().check().kinds == []


def test_a_forbid_with_severity_warning_does_not_hide_one_that_gives_an_error(open_shop):
    open_shop.forbid(f"resource: {API}, severity: warning", f"resource: {API}").scale("api", 5)
    assert [(each.rule, each.severity) for each in open_shop.check().findings] == [("f2", "error")]


class TestVariables:
    FLAGS = "ConfigMap/flags"

    @pytest.fixture
    def shop(self, shop):
        return shop.permit_all().add(resource(self.FLAGS, data={"AUTH": "on", "COLOUR": "red"})).land().forbid(AUTH)

    def test_a_forbid_with_env_covers_the_whole_env_entry(self, shop):
        shop.env("api", AUTH=key_of(self.FLAGS, "AUTH")).land().env(
            "api", AUTH=key_of(self.FLAGS, "AUTH", optional=True)
        )
        assert shop.check().kinds == ["forbidden"]

    def test_creating_or_deleting_a_workload_that_sets_the_variable_is_stopped(self, shop):
        assert stopped(shop.add(workload("Deployment/new", AUTH="off"))) == [("Deployment/new", None)]
        assert stopped(shop.land().delete("Deployment/new")) == [("Deployment/new", None)]

    @pytest.mark.parametrize(
        "reads",
        [
            lambda shop: shop.env_from("api", "ConfigMap/flags"),
            lambda shop: shop.env("api", AUTH=key_of("ConfigMap/flags", "AUTH")),
            lambda shop: shop.env("api", X=key_of("ConfigMap/flags", "AUTH"), AUTH="is-$(X)"),
        ],
    )
    def test_an_edit_to_the_configmap_that_the_variable_comes_from_is_stopped(self, shop, reads):
        assert stopped(reads(shop).land().set(self.FLAGS, "data.COLOUR", "blue")) == []
        assert stopped(shop.set(self.FLAGS, "data.AUTH", "off")) == [(self.FLAGS, "data.AUTH")]
        assert stopped(shop.scale("api", 5)) == [(self.FLAGS, "data.AUTH")]
        assert stopped(shop.forbid(f"{AUTH}, operation: change")) == [(self.FLAGS, "data.AUTH")]
        assert stopped(shop.forbid(f"{AUTH}, operation: delete")) == []

    def test_a_configmap_edit_passes_if_the_rule_does_not_select_the_workload(self, shop):
        shop.env_from("api", self.FLAGS).land().forbid("resource: Deployment/*, namespace: other, env: AUTH")
        assert stopped(shop.set(self.FLAGS, "data.AUTH", "off")) == []

    def test_a_configmap_edit_passes_if_env_overrides_the_variable(self, shop):
        shop.env_from("api", self.FLAGS).env("api", AUTH="on").land()
        assert stopped(shop.set(self.FLAGS, "data.AUTH", "off")) == []

    def test_a_new_envfrom_that_brings_in_the_variable_is_stopped(self, shop):
        assert [name for name, _ in stopped(shop.env_from("api", self.FLAGS).scale("api", 5))] == [API]

    def test_an_envfrom_prefix_that_produces_the_variables_name_is_stopped(self, shop):
        shop.add(resource("ConfigMap/short", data={"TH": "off"})).land()
        assert stopped(shop.env_from("api", "ConfigMap/short", prefix="AU"))

    def test_reordering_sources_so_that_another_one_sets_the_variable_is_stopped(self, shop):
        shop.add(resource("ConfigMap/lax", data={"AUTH": "off"})).env_from("api", "ConfigMap/lax").env_from(
            "api", self.FLAGS
        )
        shop.land().get(API, "**.envFrom").reverse()
        assert stopped(shop)

    def test_reordering_env_so_that_the_variable_is_no_longer_expanded_is_stopped(self, shop):
        shop.env("api", AUTH="$(LOG)").land().get(API, "**.env").reverse()
        assert stopped(shop) == [(API, "spec.template.spec.containers[api].env")]

    def test_deleting_the_source_of_the_variable_is_stopped(self, shop):
        assert stopped(shop.env_from("api", self.FLAGS).land().delete(self.FLAGS)) == [(self.FLAGS, None)]

    def test_a_new_workload_that_takes_the_variable_from_a_source_is_stopped(self, shop):
        assert stopped(shop.add(workload("Deployment/new")).env_from("new", self.FLAGS)) == [("Deployment/new", None)]
        assert stopped(shop.forbid(f"{AUTH}, operation: change")) == []

    def test_an_edit_to_the_secret_that_the_variable_comes_from_is_stopped(self, shop):
        shop.add(resource("Secret/s", stringData={"AUTH": "yes please"})).env_from("api", "Secret/s").land()
        assert stopped(shop.set("Secret/s", "stringData.AUTH", "no thanks")) == [("Secret/s", "stringData.AUTH")]

    def test_switching_the_secret_behind_a_variable_that_it_expands_is_stopped(self, shop):
        shop.env("api", HOST=key_of("Secret/db", "host"), URL="x://$(HOST)", AUTH="$(URL)/login").land()
        assert stopped(shop.env("api", HOST=key_of("Secret/other", "host")))

    @pytest.mark.parametrize("file", ["a.yaml", "z.yaml"])
    def test_an_edit_to_either_copy_of_a_source_that_is_written_twice_is_stopped(self, shop, file):
        shop.write(file, resource(self.FLAGS, data={"AUTH": "on"})).env_from("api", self.FLAGS).land()
        assert stopped(shop.set(file, "data.AUTH", "off")) == [(self.FLAGS, "data.AUTH")]

    def test_setting_the_variable_in_an_init_container_is_stopped(self, shop):
        assert stopped(shop.set(API, "spec.template.spec.initContainers", [container("init", AUTH="off")]))

    def test_a_new_source_that_is_not_in_the_repository_is_a_warning_once(self, shop):
        result = shop.env_from("api", "Secret/elsewhere").check()
        assert (result.kinds, [(each.kind, each.rule) for each in result.warnings]) == ([], [("unknown", "f1")])
        assert shop.land().scale("api", 5).check().findings == []

    def test_an_edit_to_one_of_several_forbidden_variables_is_stopped(self, shop):
        shop.forbid("resource: Deployment/*, env: [AUTH, COLOUR]").env_from("api", self.FLAGS).land()
        assert stopped(shop.set(self.FLAGS, "data.COLOUR", "blue")) == [(self.FLAGS, "data.COLOUR")]

    @pytest.mark.parametrize(
        ("environments", "name"), [({"prod": {"files": "shop/**"}}, "prod"), ({"prod": {"files": "x"}}, "'!prod'")]
    )
    def test_a_forbid_with_env_applies_in_the_environment_that_it_names(self, shop, environments, name):
        shop.rules(environments=environments).forbid(f"{AUTH}, environment: {name}").env_from("api", self.FLAGS).land()
        assert stopped(shop.set(self.FLAGS, "data.AUTH", "off").env("worker", AUTH="off")) == [
            (self.FLAGS, "data.AUTH"),
            ("Deployment/worker", "spec.template.spec.containers[worker].env[AUTH].value"),
        ]

    def test_pointing_envfrom_at_a_source_with_another_value_is_stopped(self, shop):
        shop.add(resource("ConfigMap/lax", data={"AUTH": "off"})).env_from("api", self.FLAGS).land()
        assert stopped(shop.set(API, "**.configMapRef.name", "lax"))


def test_a_rule_for_all_but_one_environment_holds_outside_every_environment(open_shop):
    open_shop.rules(environments={"test": {"files": "test/**"}}).forbid("environment: '!test', operation: scale")
    assert stopped(open_shop.scale("api", 5)) == [(API, "spec.replicas")]


def test_a_field_that_moves_away_and_is_dropped_at_once_stops_the_move_too(open_shop):
    open_shop.forbid(SCHEDULE).move(VACUUM, "attic/vacuum.yaml").set(VACUUM, "spec.schedule", GONE)
    assert sorted(field or "" for _, field in stopped(open_shop)) == ["", "spec.schedule"]


def test_a_file_that_cannot_be_opened_is_stopped_if_either_side_spells_the_field(open_shop):
    open_shop.write("app.conf", "db {\n}\n").land().write("app.conf", "db {\n pool 50;\n}\n")
    assert stopped(open_shop.forbid("file: app.conf, field: pool")) == [("app.conf", None)]


def test_a_configmap_entry_that_cannot_be_parsed_is_stopped_if_either_side_mentions_the_field(open_shop):
    open_shop.add(resource("ConfigMap/app", data={"app.yaml": "{{ a }}\nb: 1\n"})).land().forbid(
        "resource: '*/app', field: '**.pool'"
    )
    assert stopped(open_shop.set("ConfigMap/app", "data", {"app.yaml": "{{ a }}\npool: 1\n"}))


def test_an_ordinary_value_that_contains_the_name_of_a_forbidden_field_is_not_stopped(open_shop):
    assert stopped(open_shop.forbid(f"resource: {API}, field: '**.privileged'").env("api", LOG="privileged")) == []


def test_a_resource_has_a_forbidden_field_even_if_that_is_the_name_of_an_item(open_shop):
    open_shop.forbid("resource: Deployment/*, field: [spec.none, '**.containers[api].name']")
    assert stopped(open_shop.delete(API).delete("Deployment/worker")) == [(API, None)]


def test_inserting_an_item_of_the_same_name_before_a_forbidden_item_is_stopped(open_shop):
    open_shop.forbid(f"resource: {API}, field: '**.env[POOL#2]'").get(API, "**.env").insert(
        0, {"name": "POOL", "value": "1"}
    )
    assert stopped(open_shop)


def test_an_edit_to_a_forbidden_position_does_not_stop_the_other_items(open_shop):
    open_shop.forbid(f"resource: {API}, field: '**.args[1]'").set(API, "**.args", ["run", "--workers=5"])
    assert stopped(open_shop) == [(API, "spec.template.spec.containers[api].args[1]")]


def test_making_an_entry_unparsable_is_stopped_if_a_forbid_names_a_list_position_in_it(open_shop):
    open_shop.add(resource("ConfigMap/app", data={"app.yaml": "hosts: [a, b]\n"})).land()
    open_shop.forbid("""resource: ConfigMap/app, field: 'data["app.yaml"].hosts[1]'""")
    open_shop.set("ConfigMap/app", "data", {"app.yaml": "{{ x"})
    assert stopped(open_shop) == [("ConfigMap/app", 'data["app.yaml"]')]


@pytest.mark.parametrize(
    ("more", "help"),
    [
        ("owner: dba", "undo it; no approval waives this rule, and only dba can lift it"),
        ("approvers: kim", "undo it; in an emergency, kim may approve it"),
    ],
)
def test_the_help_says_who_can_lift_a_forbid(open_shop, more, help):
    assert open_shop.forbid(f"resource: {API}, {more}").scale("api", 5).check().errors[0].remedy == help


def test_a_forbid_stops_an_edit_to_unparsable_helm_values_in_a_list_of_sources(open_shop):
    application = resource("Application/x", {"sources": [{"helm": {"values": "{{ a }}\npool: 1\n"}}]})
    open_shop.add(application | {"apiVersion": "argoproj.io/v1alpha1"}).land()
    open_shop.forbid("resource: Application/x, field: 'spec.sources[0].helm.values.pool'")
    assert stopped(open_shop.set("Application/x", "**.helm.values", "{{ a }}\npool: 2\n"))
